"""How an execution failed, and which earlier write led to that."""

import re
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from kit.engine.narrate.journal import Entry
from kit.engine.narrate.relevance import cells_of, is_write
from kit.trace.cycles import first_cycle
from kit.trace.steps import Action, Complaint, FailedCheck, Flaw, Step, Stuck, WaitKind

# The C models report a failure as a phrase, in which {} stands for the object at fault. It is
# decoded here, whole, and nowhere else. A test holds these against the C.
ASSERT_PHRASE = re.compile("fails the check `(.*)`", re.DOTALL)
BREACHES = {
    "reads {} after it was freed": (Action.READ, Flaw.GONE),
    "writes {} after it was freed": (Action.WRITE, Flaw.GONE),
    "uses {} after it was freed": (Action.USE, Flaw.GONE),
    "uses {}, whose thread has ended": (Action.USE, Flaw.GONE),
    "frees {} a second time": (Action.FREE, Flaw.GONE),
    "runs code of {} after it was unloaded": (Action.RUN, Flaw.GONE),
    "uses {}, which has been destroyed": (Action.USE, Flaw.DESTROYED),
    "reads {}, which is outside its heap block": (Action.READ, Flaw.INVALID),
    "writes {}, which is outside its heap block": (Action.WRITE, Flaw.INVALID),
    "frees {}, which malloc did not return": (Action.FREE, Flaw.INVALID),
    "uses {}, which was never initialised": (Action.USE, Flaw.INVALID),
    "uses {}, which is uninitialised or a copy of a locked mutex": (Action.USE, Flaw.INVALID),
    "unlocks {}, which it does not hold": (Action.UNLOCK, Flaw.NOT_HELD),
    "initialises {} while it is locked": (Action.INITIALISE, Flaw.IN_USE),
    "initialises {} while a thread waits on it": (Action.INITIALISE, Flaw.IN_USE),
    "destroys {} while it is locked": (Action.DESTROY, Flaw.IN_USE),
    "destroys {} while a thread waits on it": (Action.DESTROY, Flaw.IN_USE),
    "waits on {} with another mutex than its other waiters": (Action.WAIT, Flaw.WRONG_MUTEX),
    "waits on a condition without holding {}": (Action.USE, Flaw.WRONG_MUTEX),
}
_STRING_OR_NAME = re.compile(r""""(?:\\.|[^"])*"|'(?:\\.|[^'])*'|(\w+)""")


def decode_failure(entry: Entry) -> Complaint | FailedCheck:
    phrase = entry.data.decode(errors="replace")
    if check := ASSERT_PHRASE.fullmatch(phrase):
        return FailedCheck(check[1])
    return Complaint(phrase, *BREACHES.get(phrase, (None, None)))


def culprits(end: Step) -> tuple[Stuck, ...]:
    waits = first_cycle(end.waits) or [w for w in end.waits if w.kind is not WaitKind.JOIN]
    return tuple(
        Stuck(
            replace(wait, stack=()),
            end.wait_of(wait.holder) is not None,
            sum(hold.lock == wait.target for hold in end.held),
        )
        for wait in waits or end.waits
    )


class _Write(NamedTuple):
    step: int
    name: str
    thread: int


class Causes:
    """Follows which writes each thread has read."""

    def __init__(self) -> None:
        self._last_write: dict[Hashable, _Write] = {}
        self._news: defaultdict[int, list[set[_Write]]] = defaultdict(list)  # a set for each read

    def note(self, entry: Entry, name: str, step: int) -> None:
        cells = cells_of(entry)
        if is_write(entry):
            self._last_write.update(dict.fromkeys(cells, _Write(step, name, entry.thread)))
            return
        seen = {self._last_write[cell] for cell in cells if cell in self._last_write}
        self._news[entry.thread].append(seen)

    def behind(self, thread: int, how: Complaint | FailedCheck) -> tuple[str | None, int | None]:
        """The name and step of the write that a failure turns on. Better none than a wrong one."""
        reads = self._news[thread]
        code = f"{how.condition} {how.expression}" if isinstance(how, FailedCheck) else ""
        words = set(filter(None, _STRING_OR_NAME.findall(code)))
        named = ({w for w in news if re.split(r"\W", w.name)[-1] in words} for news in reads[::-1])
        foreign = ({w for w in news if w.thread != thread} for news in reads[::-1])
        suspects: set[_Write] = next(filter(None, chain(named, foreign)), set())
        if len(suspects) != 1:
            return None, None
        (write,) = suspects
        return write.name, write.step
