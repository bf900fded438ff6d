"""The shared variables that matter most, with the one just written marked."""

import math
from collections import defaultdict
from collections.abc import Collection

from kit.base.words import shorten
from kit.trace.steps import Action, Trace
from kit.view import markup
from kit.view.fields import effects_by_field, is_aggregate, is_part, members
from kit.view.landmarks import fault_target, landmarks
from kit.view.moments import Moment
from kit.view.picture.lettering import LEADING, Line, Span, Tone, fit, text_width
from kit.view.picture.scene import Box, Fill, Font, Scene

_MOST_ROWS = 6
_SIZE = 11
_ROW = _SIZE * LEADING
_HEADER = 20


class VariablesPanel:
    def __init__(self, trace: Trace, drawn: Collection[str] = ()) -> None:
        """Those that another panel has `drawn` come last."""
        self._names = sorted(_by_relevance(trace), key=drawn.__contains__)

    def height(self, room: float = math.inf) -> int:
        """Of as many rows as fit in `room`. With none, there is no panel."""
        rows = int(min(len(self._names), _MOST_ROWS, (room - _HEADER - 4) / _ROW))
        return math.ceil(_HEADER + rows * _ROW + 4) if rows > 0 else 0

    def draw(self, scene: Scene, moment: Moment, box: Box) -> None:
        names = self._names[: int((box.height - _HEADER) / _ROW)]
        fresh = (name for name, value in moment.values.items() if value.written_at == moment.index)
        written = [name for name in fresh if name in self._names]
        if written and not set(written) & set(names):
            names[-1] = written[-1]
        some = f"  ({len(names)} of {len(self._names)})" if len(names) < len(self._names) else ""
        title = [Span("VARIABLES", Tone.MUTED, True), Span(some, Tone.MUTED)]
        scene.box(Fill(markup.GREY_TINT), box)
        scene.text(Font("titles", 10), box.left + 8, box.top + 14, title)
        labels = [_label(name, moment, box.width - 28) for name in names]
        values: list[Line] = []
        for row, (name, label) in enumerate(zip(names, labels, strict=True)):
            value, room = moment.values.get(name), box.width - 28 - text_width(label, _SIZE)
            now = _fit_value(value.now, room - 16 * (name in written)) if value else ""
            if value and name in written:
                top = box.top + _HEADER + row * _ROW
                scene.box(Fill(markup.BLUE_TINT), Box(box.left, top, box.right, top + _ROW))
                change = f"{shorten(value.before or '', 16)} → "
                change = change if text_width(change + now, _SIZE) < room else "→ "
                values.append([Span(change), Span(now, bold=True)])
            else:
                values.append([Span(now if value else "?")])
        baseline = box.top + _HEADER + _SIZE
        scene.text(
            Font("names", _SIZE), box.left + 8, baseline, *([Span(label)] for label in labels)
        )
        scene.text(Font("values", _SIZE, "end"), box.right - 8, baseline, *values)


def _label(name: str, moment: Moment, room: float) -> str:
    """A name takes all the room that its value leaves."""
    value = moment.values.get(name)
    needed = text_width(f"→ {value.now}" if value else "?", _SIZE) + 2
    return fit(name, room - min(needed, room * 0.4), _SIZE)


def _fit_value(value: str, room: float) -> str:
    """An aggregate loses whole members, from its end."""
    value = " ".join(value.split())
    if is_aggregate(value) and text_width(value, _SIZE) > room:
        parts = members(value)
        for kept in range(len(parts) - 1, 0, -1):
            shorter = f"{value[0]}{', '.join(parts[:kept])}, …{'}' if value[0] == '{' else ']'}"
            if text_width(shorter, _SIZE) <= room:
                return shorter
    return fit(value, room, _SIZE)


def _by_relevance(trace: Trace) -> list[str]:
    """The memory at fault, then what threads share and change, and the latest among equals."""
    marked = set(landmarks(trace, None).values())
    threads: dict[str, set[str]] = defaultdict(set)
    steps: dict[str, set[int]] = defaultdict(set)
    written, aggregates = set(), set()
    for index, step in enumerate(trace.steps):
        for effect in effects_by_field(step):
            if effect.action in (Action.READ, Action.WRITE) and effect.value is not None:
                threads[effect.target].add(step.thread)
                steps[effect.target].add(index)
                if is_aggregate(effect.value):
                    aggregates.add(effect.target)
                if effect.action is Action.WRITE:
                    written.add(effect.target)

    target = fault_target(trace) or ""

    def relevance(name: str) -> tuple[int, ...]:
        changes, shared = name in written, len(threads[name]) > 1
        at_fault = name == target or is_part(name, target)
        at_landmark = bool(steps[name] & marked)
        return at_fault, changes and at_landmark, changes and shared, changes, max(steps[name])

    # Fields say more in a narrow row than the struct that holds them.
    covered = {whole for whole in aggregates if any(is_part(name, whole) for name in steps)}
    return sorted((name for name in steps if name not in covered), key=relevance, reverse=True)
