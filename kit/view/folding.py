"""Which steps of a long trace are worth showing."""

from itertools import groupby

from kit.trace.steps import Action, Parting, Trace
from kit.view.landmarks import accesses_to_target, landmarks, milestone, weak_marks

_SHORT_TRACE = 60  # up to this many steps, only repeats are folded
_LONGEST_LOOP = 12
_SHORTEST_FOLD = 3
_MOST_ROWS = 200  # beyond this, switches are folded too

# How much a step matters, most first.
_LANDMARK, _BY_LANDMARK, _SWITCH, _BY_SWITCH, _SYNCHRONISES, _PLAIN, _REPEAT = range(7)


def fold(trace: Trace, parting: Parting | None) -> list[int | range]:
    """Every step in order: an index to show, or a range of steps to pass over."""
    least = _PLAIN if len(trace.steps) <= _SHORT_TRACE else _BY_SWITCH
    ranks = _ranks(trace, parting)
    kept = {index for index, rank in enumerate(ranks) if rank <= least}
    if len(kept) > _MOST_ROWS:
        kept = set(choose_frames(trace, parting, _MOST_ROWS // 2))
    rows: list[int | range] = []
    for shown, group in groupby(range(len(ranks)), key=kept.__contains__):
        run = list(group)
        rows += run if shown or len(run) < _SHORTEST_FOLD else [range(run[0], run[-1] + 1)]
    return rows


def choose_frames(trace: Trace, parting: Parting | None, limit: int) -> list[int]:
    """At most `limit` steps. Among equals, those nearest the end win."""
    ranks = _ranks(trace, parting)
    if len(ranks) <= limit:
        return list(range(len(ranks)))
    best = sorted(range(len(ranks)), key=lambda index: (ranks[index], -index))[:limit]
    return sorted(index for index in best if ranks[index] != _REPEAT)


def _ranks(trace: Trace, parting: Parting | None) -> list[int]:
    steps = trace.steps
    synchronising = set(Action) - {Action.READ, Action.WRITE}
    ranks = [_SYNCHRONISES if step.does(*synchronising) else _PLAIN for step in steps]
    for index in _repeats(trace):
        ranks[index] = _REPEAT

    def promote(start: int, stop: int, rank: int) -> None:
        for index in range(max(start, 0), min(stop, len(steps))):
            ranks[index] = min(ranks[index], rank)

    for index in range(1, len(steps)):
        if steps[index].thread != steps[index - 1].thread:
            promote(index - 2, index + 2, _BY_SWITCH)
            promote(index - 1, index + 1, _SWITCH)
    milestones = [index for index, step in enumerate(steps) if milestone(step)]
    for index in accesses_to_target(trace)[-6:] + milestones[-6:]:
        promote(index, index + 1, _BY_LANDMARK)
    promote(len(steps) - 8, len(steps), _BY_LANDMARK)
    for mark in (0, len(steps) - 1, *landmarks(trace, parting).values(), *weak_marks(trace)):
        promote(mark - 2, mark + 3, _BY_LANDMARK)
        promote(mark, mark + 1, _LANDMARK)
    return ranks


def _repeats(trace: Trace) -> set[int]:
    """Steps in the third or a later turn of a loop."""
    shapes = [
        (step.thread, step.stack, tuple(effect.action for effect in step.effects))
        for step in trace.steps
    ]
    repeats = set()
    for period in range(1, _LONGEST_LOOP + 1):
        matched = 0
        for index in range(period, len(shapes)):
            matched = matched + 1 if shapes[index] == shapes[index - period] else 0
            if matched > period:
                repeats.add(index)
    return repeats
