"""The sentences in which an outcome states what was found, and what was not looked at."""

from kit.base.words import count
from kit.engine.protocol.exchange import Feature, Sighting
from kit.trace.cycles import first_cycle
from kit.trace.source import Stack
from kit.trace.steps import Action, Step, Trace, Wait, WaitKind
from kit.trace.verdict import Verdict

_MOST_WAITS = 4


def duration(nanoseconds: int) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:g} {unit}"
    return f"{nanoseconds} ns"


def nesting(outer_holds: int, *, is_locking: bool) -> str | None:
    if not outer_holds:
        return None
    return f"again, now {outer_holds + 1} deep" if is_locking else "but still holds it"


def coverage(threads: int, executions: int, samples: int, *, is_complete: bool) -> str:
    searched = count(executions, "execution")
    if not is_complete:
        searched += f", {samples:,} of them in random schedules" if samples else ""
        return f"The search stopped after {searched}, so other schedules are untested."
    if threads == 1:
        return f"With one thread there is nothing to interleave: the search took {searched}."
    return f"The search covered every interleaving of {threads} threads in {searched}."


FEWER_STEPS = "Make each loop end after two or three rounds, which is enough to show most bugs."


def timeout_advice(failing: Trace, are_late: bool) -> str:
    is_livelock = failing.failure and failing.failure.verdict is Verdict.LIVELOCK
    actions = {effect.action for step in failing.steps for effect in step.effects}
    if is_livelock or Action.TIME_OUT not in actions:
        return ""
    if are_late:
        return "This failure needs a timeout, which fired when nothing else could run."
    return (
        "This failure needs a timeout to fire. If timeouts are only a safety net here, "
        "--late-timeouts (late_timeouts=True) lets one fire only when nothing else can run."
    )


def _title(verdict: Verdict) -> str:
    return verdict.replace("-", " ").capitalize()


def _at(stack: Stack) -> str:
    return f" at {stack[0]}" if stack else ""


def fault(verdict: Verdict, thread: str, phrase: str, stack: Stack) -> str:
    if verdict is Verdict.USE_AFTER_FREE and stack:  # or the line would seem to be the free's
        return f"{_title(verdict)}: {thread},{_at(stack)}, {phrase}."
    comma = "," * (", wh" in phrase and bool(stack))
    return f"{_title(verdict)}: {thread} {phrase}{comma}{_at(stack)}."


def race(target: str, *accesses: tuple[str, bool, Stack]) -> str:
    first, second = (
        f"{thread} {'writes' if writes else 'reads'} {what}{_at(stack)}"
        for (thread, writes, stack), what in zip(accesses, (target, "it"), strict=True)
    )
    return f"Data race: {first} and {second}, with nothing to order the two."


def standstill(verdict: Verdict, end: Step, vanished: dict[str, str]) -> str:
    """Names the wait cycle if there is one, and otherwise leaves out those who only join."""
    waits = end.waits
    culprits = (
        first_cycle(waits) or [w for w in waits if w.kind is not WaitKind.JOIN] or list(waits)
    )
    clauses = [_waiting(wait, end) for wait in culprits[:_MOST_WAITS]]
    if len(culprits) > _MOST_WAITS:
        clauses.append(f"{len(culprits) - _MOST_WAITS} more are stuck too")
    if lost := [f"{thread} was {how}" for thread, how in list(vanished.items())[:2]]:
        clauses[-1] += f" ({', and '.join(lost)})"
    return f"{_title(verdict)}: {'; '.join(clauses)}."


def obstacle(wait: Wait) -> str:
    """Why a thread cannot move just now."""
    if wait.kind is WaitKind.JOIN:
        return f"waits for {wait.target} to end"
    if wait.kind is WaitKind.CONDITION:
        return f"waits for a signal on {wait.target}"
    holder = "it holds itself" if wait.holder == wait.thread else f"{wait.holder} holds"
    return f"waits for {wait.target}" + (f", which {holder}" if wait.holder else "")


def _waiting(wait: Wait, end: Step) -> str:
    if wait.kind is WaitKind.SPIN:
        never = "and none of them changes" if " or " in wait.target else "which never changes"
        return f"{wait.thread} spins on {wait.target}, {never}"
    if wait.kind is WaitKind.JOIN:
        return f"{wait.thread} waits for {wait.target} to end"
    if wait.kind is WaitKind.CONDITION:
        return f"{wait.thread} waits on {wait.target} for a signal that never comes"
    if wait.holder is None:
        return f"{wait.thread} waits for {wait.target} for ever"
    if wait.holder == wait.thread:
        return f"{wait.thread} waits for {wait.target}, which it holds itself"
    keeps = "holds" if any(each.thread == wait.holder for each in end.waits) else "never releases"
    others = sum(hold.lock == wait.target for hold in end.held) - 1
    shared = f" (with {count(others, 'other reader')})" if others > 0 else ""
    return f"{wait.thread} waits for {wait.target}, which {wait.holder} {keeps}{shared}"


def assumptions(
    sightings: Sighting, features: Feature, *, has_python: bool, has_c: bool, python_api: bool
) -> tuple[str, ...]:
    """Only those that bear on this program."""
    candidates = (
        (True, "Only this program was searched: other inputs or more threads may fail."),
        (
            has_c and not sightings & Sighting.WEAK_ORDER,
            "Memory is sequentially consistent, and the C runs unoptimised.",
        ),
        (
            sightings & Sighting.WEAK_ORDER,
            (
                "The program uses atomics weaker than seq_cst, but every load saw the latest "
                "store: races follow the declared orders, and stale values were not tried."
            ),
        ),
        (has_c, "Allocation never fails, and only heap blocks have their bounds checked."),
        (
            has_python,
            (
                "Python code may be preempted at any access to shared state, but each call into "
                "a built-in or a library is atomic. Cycles are never collected, and the moment "
                "at which a local variable lets go of an object is not varied."
            ),
        ),
        (has_python and has_c, "Memory that Python has lent to C is never freed."),
        (
            python_api,
            (
                "C holds the GIL whenever it uses a Python object, and what it does to one is seen "
                "only if the object is its argument."
            ),
        ),
        (
            sightings & Sighting.CONDITION_WAIT and not sightings & Sighting.WEAK_EXCHANGE,
            "A pthread condition wait wakes spuriously at most once in an execution.",
        ),
        (
            sightings & Sighting.WEAK_EXCHANGE,
            "An execution has at most one spurious wake-up or failure of a weak compare-exchange.",
        ),
        (sightings & Sighting.RANDOM, "Random numbers follow their seed: no others were tried."),
        (sightings & Sighting.PROCESSOR_COUNT, "The program was told that there are 4 processors."),
        (
            sightings & Sighting.LEAP and not features & Feature.PATIENCE,
            (
                "A loop that read the clock and did nothing, at first and again a week later, was "
                "taken to do nothing at any other time."
            ),
        ),
        (
            features & Feature.LATE_TIMEOUTS,
            (
                "A timeout fires only when nothing else can run, the earliest first, so no thread "
                "is ever too slow for one."
            ),
        ),
        (
            (sightings & Sighting.TIMEOUT or features & Feature.CLOCK)
            and not features & Feature.LATE_TIMEOUTS,
            (
                "Time is virtual: a timeout may fire at any moment, and only that or a sleep moves "
                "the clock."
            ),
        ),
        (
            sightings & Sighting.SPIN,
            "Scheduling is fair, and a loop's pass that changed nothing was not repeated.",
        ),
    )
    return tuple(sentence for applies, sentence in candidates if applies)
