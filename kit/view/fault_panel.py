"""The faulting access, after the steps that led to it."""

from kit.trace.steps import Action, Step, Trace
from kit.view import markup, wording
from kit.view.landmarks import Landmark, accesses_to_target, fault_target, landmarks, overlap
from kit.view.moments import Moment
from kit.view.scene import LEADING, Box, Fill, Font, Scene, Span, Tone, fit, wrap

HEIGHT = 214
_SIZE = 12
_LINE = _SIZE * LEADING
_PADDING = 6
_GAP = 3


def draw_fault(scene: Scene, trace: Trace, moment: Moment, box: Box) -> None:
    target = fault_target(trace)
    title = [Span("WHAT HAPPENED TO  " if target else "THE FAILURE", Tone.MUTED, True)]
    title.append(Span(fit(target or "", box.width - 150, 10), bold=True))
    scene.text(Font("situation", 10), box.left + 8, box.top + 15, title)

    # Reversed, so that the failure wins where it is its own cause.
    marked = {index: mark for mark, index in reversed(landmarks(trace, None).items())}
    context = accesses_to_target(trace) or list(range(len(trace.steps)))
    candidates = [*marked, *reversed(context)]
    room = box.height - 26
    cards = {}
    for index in dict.fromkeys(index for index in candidates if index <= moment.index):
        lines = _card(trace, index, marked.get(index), box.width - 30)
        room -= len(lines) * _LINE + _PADDING + _GAP
        if room < 0:
            break
        cards[index] = lines
    top = box.top + 24
    for index, lines in sorted(cards.items()):
        bottom = top + len(lines) * _LINE + _PADDING
        if index in marked:
            scene.box(
                Fill(markup.TINTS[marked[index]]), Box(box.left + 6, top, box.right - 6, bottom)
            )
        scene.text(Font("fault", _SIZE), box.left + 12, top + 15, *lines)
        top = bottom + _GAP


def _card(trace: Trace, index: int, mark: Landmark | None, room: float) -> list[list[Span]]:
    step = trace.steps[index]
    did = _deed(trace, step)
    if mark is None:
        first, *rest = wrap(did, room - 22, _SIZE, 2)
        number = Span(f"{index + 1}  ", Tone.MUTED)
        return [[number, Span(first)], *([Span(f"      {line}")] for line in rest)]
    failed = mark is Landmark.FAILURE
    stack = trace.failure.stack if failed and trace.failure and trace.failure.stack else step.stack
    heading = [
        Span(f"{index + 1}  ", Tone.MUTED),
        Span(f"✕ {mark}" if failed else mark, Tone.ALARM if failed else Tone.PLAIN, True),
        Span("  " + fit(wording.place(stack), room - 115, _SIZE), Tone.MUTED),
    ]
    return [heading, *([Span(line)] for line in wrap(did, room, _SIZE, 2))]


def _deed(trace: Trace, step: Step) -> str:
    """Only what the step did to the memory at fault, which the panel's title names."""
    target = fault_target(trace)
    deeds = [
        f"{effect.action} {wording.shorten(effect.value, 60)}"
        if effect.target == target and effect.value and effect.action in (Action.READ, Action.WRITE)
        else wording.effect_phrase(effect)
        for effect in step.effects
        if effect.action is Action.FAIL or (target and overlap(effect.target, target))
    ]
    return (
        f"{fit(step.thread, 130, _SIZE)} {wording.listing(deeds) or wording.step_phrase(step, 2)}"
    )
