"""Each atomic variable's stores in order, which of them a thread can read, and what was missed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from kit.trace.memory import History, Store
from kit.trace.steps import Action, Trace
from kit.view import markup
from kit.view.landmarks import Miss, misses_in
from kit.view.moments import Moment
from kit.view.picture.lettering import Span, Tone, fit, text_width, wrap
from kit.view.picture.scene import Box, Fill, Font, Mark, Scene, Stroke
from kit.view.wording import brief_value

_MOST_VARIABLES = 4
_MOST_THREADS = 3  # under one variable
_HEADER = 21
_NOTE = 28  # over the stores of a variable that is missed
_CHIP = 29
_ROW = 13
_PADDING = 4
_NAMES = 92  # where the stores begin
_BETWEEN = 10  # room for the dots that stand for stores left out
_GREY = "#868C96"
_PLAIN = Fill("rgba(0,0,0,0)", _GREY)
_FRESH = Fill(markup.BLUE_TINT, markup.BLUE)
_STALE = Fill(markup.ALARM_TINT, markup.ALARM)
_MISSED = Fill(markup.AMBER_TINT, markup.AMBER)
_ARROW = Stroke(markup.ALARM, 2, arrow=True)


@dataclass(frozen=True)
class _Variable:
    name: str
    threads: tuple[str, ...]
    is_missed: bool
    slots: int

    @property
    def height(self) -> int:
        return _NOTE * self.is_missed + _CHIP + _ROW * len(self.threads) + 2 * _PADDING


class StoresPanel:
    """`runs` are the trace and, in a game, a whole run that says which variables to expect.

    With none, there is no panel.
    """

    def __init__(self, runs: Sequence[Trace]) -> None:
        self._misses = [miss for run in runs[:1] for miss in misses_in(run)]
        self._variables = list(_by_relevance(runs))
        self._first_used = {
            history.variable: index
            for run in runs[:1]
            for index, step in reversed(list(enumerate(run.steps)))
            for history in step.histories
        }

    @property
    def names(self) -> list[str]:
        return [each.name for each in self._variables]

    @property
    def least_height(self) -> int:
        return _height(self._variables[:1])

    def height(self, room: float = math.inf) -> int:
        """Of as many variables as fit in `room`. With none, there is no panel."""
        return _height(self._fitting(room))

    def draw(self, scene: Scene, moment: Moment, box: Box) -> None:
        shown, total = self._fitting(box.height), len(self._variables)
        some = f" ({len(shown)} of {total})" if len(shown) < total else ""
        title = [Span("STORES, OLDEST FIRST", Tone.MUTED, True), Span(some, Tone.MUTED)]
        scene.box(Fill(markup.GREY_TINT), box)
        scene.text(Font("titles", 10), box.left + 8, box.top + 14, title)
        key = [Span("●", Tone.ACCENT), Span(" can read it now", Tone.MUTED)]
        scene.text(Font("stores key", 10, "end"), box.right - 8, box.top + 14, key)
        top = box.top + _HEADER
        for variable in shown:
            scene.draw(Stroke(markup.RULE), (box.left + 8, top), (box.right - 8, top))
            inner = Box(box.left + 8, top + _PADDING, box.right - 8, top + variable.height)
            self._draw_variable(scene, moment, variable, inner)
            top += variable.height

    def _fitting(self, room: float) -> list[_Variable]:
        shown = self._variables[:_MOST_VARIABLES]
        while shown and _height(shown) > room:
            shown.pop()
        return shown

    def _draw_variable(self, scene: Scene, moment: Moment, variable: _Variable, box: Box) -> None:
        name, top = variable.name, box.top + _NOTE * variable.is_missed
        lines = wrap(name, _NAMES - 10, 11, 2)
        label = ([Span(line, bold=True)] for line in lines)
        scene.text(Font("stored", 11), box.left, top + 25 - 7 * len(lines), *label)
        history = next((each for each in moment.step.histories if each.variable == name), None)
        if not history:
            was_used = self._first_used.get(name, math.inf) <= moment.index
            why = "too many steps to follow" if was_used else "not used yet"
            scene.text(Font("seers", 10), box.left + _NAMES, top + 18, [Span(why, Tone.MUTED)])
            return
        past = (each for each in self._misses if each.index <= moment.index)
        miss = next((each for each in reversed(list(past)) if each.variable == name), None)
        roles = _roles(history, miss)
        chips = _chips(history, roles, variable.slots, Box(box.left + _NAMES, top, box.right, 0))
        _draw_stores(scene, moment, history, chips, roles)
        if miss:
            _draw_miss(scene, miss, {roles.get(at): chip for at, chip in chips.items()}, box)
        for row, thread in enumerate(variable.threads):
            y = top + _CHIP + row * _ROW + 8
            scene.text(Font("seers", 10), box.left, y + 4, [Span(fit(thread, _NAMES - 10, 10))])
            if (oldest := dict(history.oldest_visible).get(thread)) is not None:
                points = [(chip.centre[0], y) for at, chip in chips.items() if at >= oldest]
                scene.draw(Stroke(markup.BLUE, 1.5), points[0], points[-1])
                for point in points:
                    scene.draw(Mark("circle", markup.BLUE, 7), point)
            elif thread in moment.ended:
                ended = [Span("has ended", Tone.MUTED)]
                scene.text(Font("seers", 10), box.left + _NAMES, y + 4, ended)


def _height(variables: Sequence[_Variable]) -> int:
    return _HEADER + sum(each.height for each in variables) if variables else 0


def _roles(history: History, miss: Miss | None) -> dict[int, Fill]:
    """By position: the store that was read or that came late, and the one that was missed."""

    def is_stale(store: Store, miss: Miss) -> bool:
        is_read = miss.action is Action.READ
        return store == miss.missed.source if is_read else store.step == miss.index

    roles = {}
    for at, store in enumerate(history.stores):
        if miss and store == miss.missed.newest:
            roles[at] = _MISSED
        elif miss and is_stale(store, miss) and _STALE not in roles.values():
            roles[at] = _STALE
    return roles


def _chips(history: History, roles: dict[int, Fill], slots: int, row: Box) -> dict[int, Box]:
    """The newest store and those with a role, and then the latest."""
    latest = list(reversed(range(len(history.stores))))
    kept = sorted(list(dict.fromkeys([latest[0], *roles, *latest]))[:slots])
    pitch = (row.width + _BETWEEN) / slots
    lefts = (row.left + slot * pitch for slot in range(slots))
    return {
        at: Box(left, row.top, left + pitch - _BETWEEN, row.top + _CHIP)
        for at, left in zip(kept, lefts, strict=False)
    }


def _draw_stores(
    scene: Scene, moment: Moment, history: History, chips: dict[int, Box], roles: dict[int, Fill]
) -> None:
    for before, at in pairwise([-1, *chips]):
        store, chip = history.stores[at], chips[at]
        scene.box(roles.get(at) or (_FRESH if store.step == moment.index else _PLAIN), chip)
        value = Span(fit(brief_value(store.value), chip.width - 2, 10), bold=True)
        maker = Span(fit(store.thread or "initial", chip.width - 2, 10), Tone.MUTED)
        scene.text(Font("stores", 10, "middle"), chip.centre[0], chip.top + 12, [value], [maker])
        if at > before + 1:
            for shift in (-5, 0, 5):
                point = chip.left - _BETWEEN / 2, chip.centre[1] + shift
                scene.draw(Mark("circle", _GREY, 3), point)


def _draw_miss(scene: Scene, miss: Miss, chips: dict[Fill | None, Box], box: Box) -> None:
    """An arrow out of the store that was read, or over the newest and down into a late one."""
    stale, newest = chips.get(_STALE), chips.get(_MISSED)
    x, is_read = stale.centre[0] if stale else box.left - 10, miss.action is Action.READ
    high, low = box.top + 3, box.top + _NOTE - 1
    if stale and is_read:
        scene.draw(_ARROW, (x, low), (x, high))
    elif stale:
        start = (newest or stale).right + _BETWEEN / 2
        scene.draw(Stroke(markup.ALARM, 2, True), (start, low + 14), (start, high), (x, high))
        scene.draw(_ARROW, (x, high), (x, low))
    on_left = stale is not None and (not is_read or x - box.left > box.right - x)
    room = (x - box.left if on_left else box.right - x) - 10
    deed = " reads this" if is_read else "'s store"
    who = fit(miss.thread, room - text_width(deed, 10), 10)
    when = f"at step {miss.index + 1}"
    choices = [f"{when}, missing {brief_value(miss.missed.newest.value)}", when]
    if not is_read:
        choices = [f"of step {miss.index + 1} lands here", "lands here"]
    detail = next((each for each in choices if text_width(each, 10) <= room), choices[-1])
    font = Font("missed", 10, "end" if on_left else "start")
    lines = [Span(who + deed, Tone.ALARM, True)], [Span(detail)]
    scene.text(font, x + (-10 if on_left else 10), box.top + 9, *lines)


def _by_relevance(runs: Sequence[Trace]) -> Iterator[_Variable]:
    """Those that were missed, and then the others that threads share and change."""
    missed = dict.fromkeys(miss.variable for run in runs for miss in reversed(misses_in(run)))
    longest: dict[str, History] = {}
    users: dict[str, dict[str, bool]] = {}  # whether each thread reads it
    followed = [run for run in reversed(runs) if run is runs[0] or run.misses]
    for history in (each for run in followed for step in run.steps for each in step.histories):
        known = longest.get(history.variable, history)
        longest[history.variable] = max(history, known, key=lambda each: len(each.stores))
    for step in (step for run in reversed(runs) for step in run.steps):
        for effect in step.effects:
            if effect.action in (Action.READ, Action.WRITE):
                reads = users.setdefault(effect.target, {})
                reads[step.thread] = reads.get(step.thread) or effect.action is Action.READ
    shared = [name for name in longest if len(users.get(name, ())) > 1]
    changed = [name for name in shared if len(longest[name].stores) > 1]
    if len(runs) > 1 and not runs[1].misses:  # the example has no histories to go by
        changed = [name for name in longest if name in users]
    for name in dict.fromkeys([*(name for name in missed if name in longest), *changed]):
        ranked = sorted(users[name], key=lambda thread: not users[name][thread])
        stores = longest[name].stores
        is_narrow = all(text_width(store.value, 10) < 36 for store in stores)
        slots = 4 if len(stores) > 3 and is_narrow else 3
        yield _Variable(name, tuple(ranked[:_MOST_THREADS]), name in missed, slots)
