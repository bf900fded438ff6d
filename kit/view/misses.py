"""The sentences about accesses that missed a store, and about the machines on which they can."""

from kit.base.words import count, shorten
from kit.trace.memory import Store
from kit.trace.steps import Action, Trace, place_of
from kit.trace.verdict import Verdict
from kit.view.landmarks import Miss, misses_in
from kit.view.wording import brief_value

_ON_X86 = (
    "x86 can do this too. It lets a load go ahead of its own thread's earlier store, which waits "
    "in the store buffer where no other thread can see it."
)
_C11_ALLOWS = (
    "C11 allows it, so a weaker processor such as ARM or POWER may do it. So may a compiler "
    "that reorders the accesses, even in a build for x86."
)
_TRY_TSO = '--memory tso (memory="tso")'
_OFF_X86 = {
    True: (
        "An x86 processor cannot make this very run, but the program fails there too, in another. "
        f"{_TRY_TSO} shows that one."
    ),
    False: (
        "An x86 processor cannot do this: a complete search under its model finds no such "
        f"failure. {_C11_ALLOWS}"
    ),
    None: (
        f"An x86 processor cannot make this very run. {_C11_ALLOWS} To learn whether another run "
        f"fails on x86, search with {_TRY_TSO}."
    ),
}
_RACE = " The data race is undefined behaviour on every machine."


def miss_sentences(trace: Trace) -> tuple[str, ...]:
    return tuple(_sentence(trace, miss) for miss in misses_in(trace))


def hardware_sentence(trace: Trace, fails_on_x86: bool | None) -> str:
    """For a run that misses a store."""
    if all(each.is_possible_on_x86 for each in trace.misses):
        return _ON_X86
    is_race = trace.failure is not None and trace.failure.verdict is Verdict.DATA_RACE
    return _OFF_X86[fails_on_x86] + _RACE * is_race


def miss_brief(trace: Trace) -> str:
    """For a table's cell. Empty if nothing was missed."""
    if not (misses := misses_in(trace)):
        return ""
    kind = "a stale read of" if misses[0].action is Action.READ else "a late store to"
    more = f", and {len(misses) - 1} more" * (len(misses) > 1)
    return f"after {kind} {shorten(misses[0].variable, 40)}{more}"


def _sentence(trace: Trace, miss: Miss) -> str:
    missed, variable = miss.missed, shorten(miss.variable, 80)
    opening = f"At {_when(trace, miss.index)}, {miss.thread}"
    newest = f"the {brief_value(missed.newest.value)} {_origin(trace, missed.newest)}"
    if miss.action is Action.WRITE:
        over = f"{count(missed.count, 'earlier store')}, the last being " * (missed.count > 1)
        return (
            f"{opening} stores {brief_value(miss.value)} in {variable}, but that lands before "
            f"{over}{newest}. So {variable} stays {brief_value(missed.newest.value)}."
        )
    among = f"{count(missed.count, 'newer store')}, the last being " * (missed.count > 1)
    lands = " What it writes back lands before that too." * miss.writes_back
    whose = "its initial value"
    if missed.source.thread is not None:
        whose = f"the value {_origin(trace, missed.source)}"
    return (
        f"{opening} reads {variable} = {brief_value(missed.source.value)}, {whose}. "
        f"It misses {among}{newest}.{lands}"
    )


def _origin(trace: Trace, store: Store) -> str:
    if store.thread is None or store.step is None:
        return "that was there already"
    return f"that {store.thread} stored at {_when(trace, store.step)}"


def _when(trace: Trace, index: int) -> str:
    place = place_of(trace.steps[index].stack) if index < len(trace.steps) else ""
    return f"step {index + 1}" + (place and f" ({place})")
