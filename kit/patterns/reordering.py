"""The evidence that a failure comes of accesses that nothing kept in order."""

from collections.abc import Iterator

from kit.patterns.run import Event, Run
from kit.trace.steps import Action, Race

_ACCESSES = (Action.READ, Action.WRITE)


def crossed_stores(run: Run) -> str | None:
    """Each of two threads stores, and then goes to the other's variable too early."""
    if not all(each.is_possible_on_x86 for each in run.trace.misses):
        return None
    for late, theirs in _missed_stores(run):
        for mine in run.all(Action.WRITE, by=late.thread):
            variable = mine.effect.target
            if mine.index >= late.index or variable == late.effect.target:
                continue
            looks = run.all(*_ACCESSES, by=theirs.thread, on=variable, after=theirs.index)
            if any(_comes_before(run, look, mine) for look in looks):
                return (
                    f"{late.thread} stored to {variable} and {theirs.thread} to "
                    f"{theirs.effect.target}, and each went on without seeing the other's store"
                )
    return None


def overtaken_data(run: Run) -> str | None:
    """A thread sees another's later store, and then misses its earlier one."""
    for late, data in _missed_stores(run):
        if late.effect.action is Action.READ and (flag := next(_messages(run, data, late), None)):
            return (
                f"{late.thread} saw {data.thread}'s store to {flag.effect.target}, "
                f"but not its earlier store to {data.effect.target}"
            )
    return None


def unordered_data(run: Run) -> str | None:
    """The two halves of a data race have a flag between them, which the second thread tests."""
    failure = run.trace.failure
    if not failure or not isinstance(race := failure.how, Race):
        return None
    halves = run.all(race.earlier.action, by=race.earlier.thread)
    first = next((each for each in halves if each.step == failure.cause), None)
    second = run.last(race.later.action, by=race.later.thread)
    for flag in _messages(run, first, second) if first and second else ():
        if flag.effect.target != race.target and _is_heeded(run, flag):
            return (
                f"{race.later.thread} saw {race.earlier.thread}'s store to {flag.effect.target}, "
                f"which does not order their uses of {race.target}"
            )
    return None


def _missed_stores(run: Run) -> Iterator[tuple[Event, Event]]:
    """Each stale access, with each store by another thread that it missed."""
    for late in run.all(*_ACCESSES):
        if missed := late.effect.missed:
            for store in run.all(Action.WRITE, on=late.effect.target):
                is_newer = missed.source.step is None or store.step > missed.source.step
                if is_newer and store.index < late.index and store.thread != late.thread:
                    yield late, store


def _comes_before(run: Run, access: Event, store: Event) -> bool:
    return access.index < store.index or (access, store) in _missed_stores(run)


def _messages(run: Run, sent_after: Event, seen_before: Event) -> Iterator[Event]:
    """The second thread's reads of what the first stored, in another variable, between the two."""
    for read in run.all(Action.READ, by=seen_before.thread, after=sent_after.index):
        if read.index >= seen_before.index:
            return
        if read.effect.target == sent_after.effect.target:
            continue
        store = _source_of(run, read)
        if store and store.thread == sent_after.thread and store.index > sent_after.index:
            yield read


def _source_of(run: Run, read: Event) -> Event | None:
    stores = [
        each for each in run.all(Action.WRITE, on=read.effect.target) if each.index < read.index
    ]
    if missed := read.effect.missed:
        stores = [each for each in stores if each.step == missed.source.step]
    return stores[-1] if stores else None


def _is_heeded(run: Run, read: Event) -> bool:
    """As a flag or a pointer is, and a counter that both threads add to is not."""
    stores = run.all(Action.WRITE, by=read.thread, on=read.effect.target, after=read.index)
    if any(each.step == read.step for each in stores):
        return False
    return bool(read.effect.points_to) or any(map(run.syntax.is_conditional, read.stack))
