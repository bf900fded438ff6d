"""The faulting access, after the steps that led to it."""

from kit.trace.steps import Trace
from kit.view import markup, wording
from kit.view.landmarks import Landmark, accesses_to_target, fault_target, landmarks
from kit.view.moments import Moment
from kit.view.scene import Box, Fill, Font, Scene, Span, Tone, fit, wrap

HEIGHT = 214
_LINE = 14.3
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
        scene.text(Font("fault", 11), box.left + 12, top + 14, *lines)
        top = bottom + _GAP


def _card(trace: Trace, index: int, mark: Landmark | None, room: float) -> list[list[Span]]:
    step = trace.steps[index]
    did = f"{fit(step.thread, 110, 11)} {wording.step_phrase(step, 2, fault_target(trace))}"
    if mark is None:
        return [[Span(f"{index + 1}  ", Tone.MUTED), Span(fit(did, room - 22, 11))]]
    failed = mark is Landmark.FAILURE
    stack = trace.failure.stack if failed and trace.failure and trace.failure.stack else step.stack
    heading = [
        Span(f"{index + 1}  ", Tone.MUTED),
        Span(f"✕ {mark}" if failed else mark, Tone.ALARM if failed else Tone.PLAIN, True),
        Span("  " + fit(wording.place(stack), room - 110, 11), Tone.MUTED),
    ]
    return [heading, *([Span(line)] for line in wrap(did, room, 11, 2))]
