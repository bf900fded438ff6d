"""The steps that every view of a trace points out."""

from dataclasses import dataclass
from enum import StrEnum

from kit.trace.memory import Missed
from kit.trace.steps import Action, Failure, Parting, Step, Trace, WaitKind
from kit.trace.verdict import Verdict
from kit.view.fields import overlap

_WITH_A_CAUSE = (Verdict.DATA_RACE, Verdict.USE_AFTER_FREE)
_MILESTONES = {
    Action.FORK: "fork",
    Action.RESUME: "back in the parent",
    Action.BEGIN_EXIT: "exit begins",
    Action.EXIT: "exit",
    Action.UNLOAD: "unloaded",
    Action.TIME_OUT: "timeout",
}


class Landmark(StrEnum):
    FAILURE = "the failure"
    CAUSE = "the cause"
    RACER = "the racing access"
    SEEN = "the failing thread reads this write"
    STALE = "a stale read"
    LATE = "a late store"
    MISSED = "the store that is missed"
    PARTING = "a passing run parts here"


@dataclass(frozen=True)
class Miss:
    """A stale read or a late store, and where it is in its trace."""

    index: int
    thread: str
    action: Action
    variable: str
    value: str
    missed: Missed
    writes_back: bool  # a read-modify-write, whose store is late since its read is stale


def misses_in(trace: Trace) -> list[Miss]:
    if not trace.misses:
        return []
    return [
        Miss(
            index,
            step.thread,
            effect.action,
            effect.target,
            effect.value or "",
            effect.missed,
            effect.action is Action.READ and stores_late(step, index, effect.target),
        )
        for index, step in enumerate(trace.steps)
        for effect in step.effects
        if effect.missed
    ]


def stores_late(step: Step, index: int, variable: str) -> bool:
    """Whether the step made a store that is not the variable's newest."""
    histories = (each for each in step.histories if each.variable == variable)
    return any(store.step == index for each in histories for store in each.stores[:-1])


def weak_marks(trace: Trace) -> dict[int, list[Landmark]]:
    """By step. Unlike other landmarks, a run may have several of each."""
    marks: dict[int, list[Landmark]] = {}
    for miss in misses_in(trace):
        is_read = miss.action is Action.READ
        marks.setdefault(miss.index, []).append(Landmark.STALE if is_read else Landmark.LATE)
        if is_read and miss.missed.newest.step is not None:
            marks.setdefault(miss.missed.newest.step, []).append(Landmark.MISSED)
    return marks


def lead(trace: Trace) -> tuple[Landmark, int] | None:
    """The earlier step that the failure points back to, under a name that claims no more than is
    known. Only the end of memory that is then used is sure to be a cause."""
    failure = trace.failure
    if failure and trace.misses and failure.verdict not in _WITH_A_CAUSE:
        return _weak_lead(trace, failure)
    if not failure or failure.cause is None or not 0 <= failure.cause < len(trace.steps):
        return None
    if failure.verdict is Verdict.DATA_RACE:
        return Landmark.RACER, failure.cause
    if failure.verdict is Verdict.USE_AFTER_FREE:
        return Landmark.CAUSE, failure.cause
    is_write = trace.steps[failure.cause].does(Action.WRITE)
    return (Landmark.SEEN, failure.cause) if is_write else None


def _weak_lead(trace: Trace, failure: Failure) -> tuple[Landmark, int] | None:
    """The last end of a miss whose thread is not in sight anyway, as failing or as stuck."""
    stuck = (wait.thread for wait in trace.steps[-1].waits if wait.kind is not WaitKind.JOIN)
    in_sight = {failure.thread, *stuck}
    for index, marks in sorted(weak_marks(trace).items(), reverse=True):
        if trace.steps[index].thread not in in_sight:
            return marks[0], index
    return None


def landmarks(trace: Trace, parting: Parting | None) -> dict[Landmark, int]:
    steps = {Landmark.FAILURE: len(trace.steps) - 1} if trace.failure and trace.steps else {}
    steps.update(filter(None, [lead(trace)]))
    return steps | ({Landmark.PARTING: parting.step} if parting else {})


def landmarks_at(trace: Trace, parting: Parting | None, index: int) -> tuple[Landmark, ...]:
    marks = [mark for mark, step in landmarks(trace, parting).items() if step == index]
    weak = weak_marks(trace).get(index, ())
    return tuple(mark for mark in Landmark if mark in marks or mark in weak)


def milestone(step: Step) -> str | None:
    """The name of a step that changes the rules for what follows."""
    return next(filter(None, (_MILESTONES.get(effect.action) for effect in step.effects)), None)


def fault_target(trace: Trace) -> str | None:
    return trace.failure.target if trace.failure else None


def lost_update(trace: Trace) -> tuple[int, int, int] | None:
    """The last time that a thread wrote the memory at fault over a write that it had not seen.

    The steps are its read, the other thread's write, and its own.
    """
    target, found = fault_target(trace), None
    reads: dict[str, int] = {}  # by thread, since it last wrote
    written = -1
    if any(miss.variable == target for miss in misses_in(trace)):
        return None  # its stores are not in the order of their steps
    for index, step in enumerate(trace.steps):
        for effect in step.effects:
            if effect.target == target and effect.action is Action.READ:
                reads[step.thread] = index
            elif effect.target == target and effect.action is Action.WRITE:
                if (read := reads.pop(step.thread, index)) < written:
                    found = read, written, index
                written = index
    return found


def unread_writes(trace: Trace) -> dict[str, int]:
    """For each thread, latest first, its last write that came too late: nobody read it, and the
    others that had read the variable have ended. A failed check may be for lack of it."""
    if not trace.failure or trace.failure.verdict is not Verdict.ASSERTION or trace.misses:
        return {}
    ended = {step.thread for step in trace.steps if step.does(Action.END)}
    readers: dict[str, set[str]] = {}
    unread: dict[str, tuple[str, int]] = {}
    for index, step in enumerate(trace.steps):
        for effect in step.effects:
            if effect.action is Action.READ:
                readers.setdefault(effect.target, set()).add(step.thread)
                unread = {
                    name: at for name, at in unread.items() if not overlap(name, effect.target)
                }
            elif effect.action is Action.WRITE and step.stack:
                unread.pop(effect.target, None)
                others = readers.get(effect.target, set()) - {step.thread}
                if others and others <= ended:
                    unread[effect.target] = step.thread, index
    return dict(reversed(dict(unread.values()).items()))


def accesses_to_target(trace: Trace) -> list[int]:
    """The steps that touch the memory or lock at fault."""
    target = fault_target(trace)
    return [
        index
        for index, step in enumerate(trace.steps)
        if target and any(overlap(effect.target, target) for effect in step.effects)
    ]
