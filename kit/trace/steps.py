"""One recorded execution, in the program's own names."""

from dataclasses import dataclass
from enum import StrEnum

from kit.trace.source import Source, Stack
from kit.trace.verdict import Verdict


class Action(StrEnum):
    """Each value is the verb in "<thread> <verb> <target>"."""

    SPAWN = "starts"  # target: the new thread
    END = "ends"
    JOIN = "joins"  # target: the thread that ended
    EXIT = "exits"  # the whole program; value: its status
    LOCK = "locks"
    UNLOCK = "unlocks"
    FIND_BUSY = "fails to take"  # a trylock or a non-blocking acquire
    BLOCK = "has to wait for"  # the step's `waits` say more
    WAIT = "waits on"  # joins a condition's queue
    WAKE = "wakes from"  # value: "spuriously", or None
    TIME_OUT = "times out on"
    SIGNAL = "signals"  # value: the threads woken, or None if nobody waited
    POST = "posts"  # a semaphore
    SET = "sets"  # an event
    CLEAR = "clears"
    PASS = "gets past"  # an event that is set, a semaphore, a barrier
    SLEEP = "sleeps"  # value: for how long
    READ = "reads"  # value: what it saw
    WRITE = "writes"  # value: what is there afterwards
    ALLOCATE = "allocates"
    FREE = "frees"
    CALL = "calls"  # from Python into C; target: the call, as in "retire_id(0)"
    ENTER = "enters"  # a C function that neither the scenario nor the snippet called directly
    RETURN = "returns from"  # back into Python; value: the result, or None
    UNLOAD = "unloads"
    FORK = "forks, and goes on as the child"
    RESUME = "goes on in the parent"  # the threads that vanished in the child are back
    VANISH = "vanishes"  # killed at exit, or absent from a forked child; its locks stay held
    FAIL = "fails"  # the trace's `failure` says how


@dataclass(frozen=True)
class Effect:
    action: Action
    target: str = ""
    value: str | None = None


class WaitKind(StrEnum):
    LOCK = "lock"  # any lock with an owner, the GIL and the loader lock included
    JOIN = "join"
    CONDITION = "condition"
    EVENT = "event"  # also a semaphore or a barrier: nobody in particular must act
    SPIN = "spin"  # loops until `target` changes


@dataclass(frozen=True)
class Wait:
    """Why a thread cannot run. `holder` has the lock or is being joined; it may be `thread`."""

    thread: str
    kind: WaitKind
    target: str
    holder: str | None
    stack: Stack


@dataclass(frozen=True)
class Hold:
    lock: str
    thread: str


@dataclass(frozen=True)
class Step:
    """What one thread did on one source line. `held` and `waits` describe the moment after."""

    thread: str
    stack: Stack
    effects: tuple[Effect, ...]
    held: tuple[Hold, ...] = ()
    waits: tuple[Wait, ...] = ()


@dataclass(frozen=True)
class Failure:
    """How a trace ends badly. It happens in the last step.

    `message` is one sentence that names the thread and the place. `thread` is None for a deadlock
    or a livelock, which the last step's `waits` explain. `target` is the memory or lock at fault,
    if there is one. `cause` indexes the earlier step to look at first: the free, the other half of
    a race, or a write that the failing thread read, which may be blameless.
    """

    verdict: Verdict
    message: str
    thread: str | None = None
    stack: Stack = ()
    target: str | None = None
    cause: int | None = None


@dataclass(frozen=True)
class Parting:
    """Where a failing run leaves the nearest passing one.

    Both share `steps[:step]`. The passing run then lets `thread` go on instead.
    """

    step: int
    thread: str


@dataclass(frozen=True)
class Trace:
    """`threads` are unique names in order of creation. `schedule` replays exactly these steps."""

    threads: tuple[str, ...]
    steps: tuple[Step, ...]
    sources: tuple[Source, ...]
    schedule: str
    failure: Failure | None = None
    output: str = ""
