"""The faulting access, after the steps that led to it."""

from kit.base.words import shorten
from kit.trace.source import Stack
from kit.trace.steps import Action, Step, Trace, place_of
from kit.view import markup, wording
from kit.view.fields import effects_by_field, overlap
from kit.view.landmarks import Landmark, accesses_to_target, fault_target, landmarks, milestone
from kit.view.moments import Moment
from kit.view.picture.lettering import LEADING, Span, Tone, fit, text_width, wrap
from kit.view.picture.scene import Box, Fill, Font, Scene

HEIGHT = 250
_SIZE = 12
_LINE = _SIZE * LEADING
_PADDING = 6
_GAP = 3
_ACCESSES = (Action.READ, Action.WRITE)


def draw_fault(scene: Scene, trace: Trace, moment: Moment, box: Box) -> None:
    target = fault_target(trace)
    heading = "WHAT HAPPENED TO  " if target else "THE FAILURE"
    name = Span(fit(target or "", box.width - 16, 10), bold=True)
    title = [[Span(heading, Tone.MUTED, True), name]]
    if text_width(heading + name.text, 10) > box.width - 8:
        title = [[span] for span in title[0]]
    scene.text(Font("situation", 10), box.left + 8, box.top + 15, *title)
    top = box.top + 11 + 13 * len(title)

    # Reversed, so that the failure wins where it is its own cause.
    marked = {index: mark for mark, index in reversed(landmarks(trace, None).items())}
    context = accesses_to_target(trace) or list(range(len(trace.steps)))
    changes = [index for index in context if _changes(trace.steps[index], target)]
    milestones = [index for index, step in enumerate(trace.steps) if milestone(step)]
    candidates = [*marked, *milestones[:-3:-1], *reversed(changes), *reversed(context)]
    room = box.bottom - top - 2
    cards = {}
    for index in dict.fromkeys(index for index in candidates if index <= moment.index):
        lines = _card(trace, index, marked.get(index), box.width - 22)
        room -= len(lines) * _LINE + _PADDING + _GAP
        if room < 0:
            break
        cards[index] = lines
    for index, lines in sorted(cards.items()):
        bottom = top + len(lines) * _LINE + _PADDING
        if index in marked:
            scene.box(
                Fill(markup.TINTS[marked[index]]), Box(box.left + 6, top, box.right - 6, bottom)
            )
        scene.text(Font("fault", _SIZE), box.left + 12, top + 15, *lines)
        top = bottom + _GAP


def _changes(step: Step, target: str | None) -> bool:
    return any(
        effect.action in (Action.WRITE, Action.ALLOCATE, Action.FREE)
        and overlap(effect.target, target or "")
        for effect in step.effects
    )


def _card(trace: Trace, index: int, mark: Landmark | None, room: float) -> list[list[Span]]:
    step = trace.steps[index]
    did = _deed(trace, step)
    if mark is None:
        first, *rest = wrap(did, room - 26, _SIZE, 2)
        lines = [[Span(f"{index + 1}  ", Tone.MUTED), Span(first)]]
        lines += ([Span(f"      {line}")] for line in rest)
        left = room - 26 - text_width(lines[-1][-1].text, _SIZE)
        if step.stack and text_width(f"  in {step.stack[0].function}", _SIZE) > left:
            lines.append([Span("    ")])
            left = room - 26
        lines[-1].append(Span(_within(step.stack[:1], left, "  in "), Tone.MUTED))
        return lines
    failed = mark is Landmark.FAILURE
    stack = trace.failure.stack if failed and trace.failure and trace.failure.stack else step.stack
    heading = [
        Span(f"{index + 1}  ", Tone.MUTED),
        Span(f"✕ {mark}" if failed else mark, Tone.ALARM if failed else Tone.PLAIN, True),
    ]
    lines = [heading]
    place = place_of(stack)
    left = room - max(115, 40 + text_width(mark, _SIZE))
    if left < min(text_width(place, _SIZE), room / 2):
        lines.append([Span(fit(place, room, _SIZE), Tone.MUTED)])
    else:
        heading.append(Span("  " + fit(place, left, _SIZE), Tone.MUTED))
    lines += ([Span(line)] for line in wrap(did, room, _SIZE, 3))
    return [*lines, [Span(_within(stack, room, "in "), Tone.MUTED)]] if stack else lines


def _within(stack: Stack, room: float, opening: str) -> str:
    """The function, and as many of its callers as fit."""
    for depth in range(min(len(stack), 3), 0, -1):
        calls = opening + " ← ".join(frame.function for frame in stack[:depth])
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
            deeds.append(wording.breach_phrase(effect.breach) if effect.breach else "fails")
        elif effect in fields and effect.value:
            deeds.append(f"{wording.verb(effect.action)} {shorten(effect.value, 60)}")
        elif effect.action in (Action.TIME_OUT, Action.END) or overlap(
            effect.target, target or " "
        ):
            deeds.append(wording.effect_phrase(effect))
    did = wording.listing(deeds) or wording.step_phrase(step, 2)
    return f"{fit(step.thread, 130, _SIZE)} {did}"
