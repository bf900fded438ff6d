"""The faulting access, after the steps that led to it."""

from functools import cache

from kit.base.words import shorten
from kit.trace.source import Stack
from kit.trace.steps import Action, Complaint, Step, Trace
from kit.view import markup, wording
from kit.view.fields import effects_by_field, overlap
from kit.view.landmarks import (
    Landmark,
    accesses_to_target,
    fault_target,
    landmarks,
    lost_update,
    milestone,
    unread_writes,
)
from kit.view.moments import Moment
from kit.view.picture.lettering import LEADING, Span, Tone, fit, text_width, wrap
from kit.view.picture.scene import Box, Fill, Font, Scene

HEIGHT = 215
_SIZE = 11
_LINE = _SIZE * LEADING
_PADDING = 4
_GAP = 2
_ACCESSES = (Action.READ, Action.WRITE)


class FaultPanel:
    def __init__(self, trace: Trace) -> None:
        self._trace, self._target = trace, fault_target(trace)
        # Reversed, so that the failure wins where it is its own cause.
        self._marked = {index: mark for mark, index in reversed(landmarks(trace, None).items())}
        accesses = accesses_to_target(trace)
        self.first_access = min(accesses, default=len(trace.steps))
        # Other steps would not belong under a title that names the target.
        context = accesses if self._target else list(range(len(trace.steps)))
        changes = [index for index in context if _changes(trace.steps[index], self._target)]
        milestones = [index for index, step in enumerate(trace.steps) if milestone(step)]
        lost = lost_update(trace)
        self._notes = {lost[0]: f"out of date by step {lost[2] + 1}"} if lost else {}
        self._notes |= {lost[1]: f"overwritten at step {lost[2] + 1}"} if lost else {}
        unread = list(unread_writes(trace).values())[:1]
        self._notes |= dict.fromkeys(unread, "nobody reads this write")
        telling = [*self._marked, *(lost or ()), *unread, *milestones[:-3:-1]]
        self._candidates = list(dict.fromkeys([*telling, *changes[::-1], *context[::-1]]))
        self._card = cache(self._lay_out_card)

    def draw(self, scene: Scene, moment: Moment, box: Box) -> None:
        heading = "WHAT HAPPENED TO  " if self._target else "THE FAILURE"
        name = Span(fit(self._target or "", box.width - 16, 10), bold=True)
        title = [[Span(heading, Tone.MUTED, True), name]]
        if text_width(heading + name.text, 10) > box.width - 12:
            title = [[span] for span in title[0]]
        scene.text(Font("situation", 10), box.left + 8, box.top + 15, *title)
        top = box.top + 9 + 13 * len(title)
        room = box.bottom - top
        cards = {}
        for index in (index for index in self._candidates if index <= moment.index):
            lines = self._card(index, box.width - 20)
            room -= len(lines) * _LINE + _PADDING + _GAP
            if room < 0:
                break
            cards[index] = lines
        for index, lines in sorted(cards.items()):
            bottom = top + len(lines) * _LINE + _PADDING
            if mark := self._marked.get(index):
                scene.box(Fill(markup.TINTS[mark]), Box(box.left + 5, top, box.right - 5, bottom))
            scene.text(Font("fault", _SIZE), box.left + 10, top + 13, *lines)
            top = bottom + _GAP

    def _lay_out_card(self, index: int, room: float) -> list[list[Span]]:
        """What was done, and then why it matters and where it was, each where there is room."""
        trace, mark = self._trace, self._marked.get(index)
        step, failed = trace.steps[index], mark is Landmark.FAILURE
        stack = (failed and trace.failure and trace.failure.stack) or step.stack
        number = f"{index + 1}  "
        room -= text_width(number, _SIZE)
        margin = Span(" " * (2 * len(number) - 2))
        tone = Tone.ALARM if failed else Tone.PLAIN
        did = wrap("✕ " * failed + _deed(trace, step), room, _SIZE, 3 if mark else 2)
        lines = [[margin, Span(line, tone, bool(mark))] for line in did]
        lines[0][0] = Span(number, Tone.MUTED)
        why = [] if failed else [*filter(None, [mark, self._notes.get(index)])]
        where = _within(stack if mark else stack[:1], room, with_place=bool(mark))
        for span in [*(Span(note, Tone.ACCENT) for note in why), Span(where, Tone.MUTED)]:
            so_far = "".join(each.text for each in lines[-1][1:])
            if text_width(f"{so_far}  {span.text}", _SIZE) <= room:
                lines[-1].append(span._replace(text=f"  {span.text}"))
            elif span.text:
                lines.append([margin, span])
        return lines


def _changes(step: Step, target: str | None) -> bool:
    return any(
        effect.action in (Action.WRITE, Action.ALLOCATE, Action.FREE)
        and overlap(effect.target, target or "")
        for effect in step.effects
    )


def _within(stack: Stack, room: float, *, with_place: bool) -> str:
    """The function, and as many of its callers as fit."""
    for depth in range(min(len(stack), 3), 0, -1):
        calls = "in " + " ← ".join(frame.function for frame in stack[:depth])
        calls += f", at {stack[0].brief}" * with_place
        if depth == 1 or text_width(calls, _SIZE) <= room:
            return fit(calls, room, _SIZE)
    return ""


def _deed(trace: Trace, step: Step) -> str:
    """Only what the step did to the memory at fault, which the panel's title names."""
    target = fault_target(trace)
    accesses = (each for each in effects_by_field(step) if each.action in _ACCESSES)
    fields = [effect for effect in accesses if effect.target == target]
    failures = [effect for effect in step.effects if effect.action is Action.FAIL]
    deeds = []
    for effect in [*fields, *failures] if fields else step.effects:
        if effect.action is Action.FAIL:
            deeds.append(wording.breach_phrase(effect.breach) if effect.breach else _end(trace))
        elif effect in fields and effect.value:
            deeds.append(f"{wording.verb(effect.action)} {shorten(effect.value, 60)}")
        elif effect.action in (Action.TIME_OUT, Action.END) or overlap(
            effect.target, target or " "
        ):
            deeds.append(wording.effect_phrase(effect))
    did = wording.listing(deeds) or wording.step_phrase(step, 2)
    return f"{fit(step.thread, 130, _SIZE)} {did}"


def _end(trace: Trace) -> str:
    how = trace.failure and trace.failure.how
    return how.words if isinstance(how, Complaint) else "fails the check"
