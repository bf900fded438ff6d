"""Lays a trace out as one scene per frame."""

from dataclasses import dataclass, replace

from kit.base.words import count, shorten
from kit.trace.steps import Parting, Trace, WaitKind
from kit.view import markup, wording
from kit.view.findings import failure_sentence
from kit.view.folding import choose_frames
from kit.view.landmarks import Landmark, accesses_to_target, landmarks_at
from kit.view.moments import Moment, moments
from kit.view.picture.lettering import LEADING, Span, Tone, wrap
from kit.view.picture.lock_colours import lock_fills
from kit.view.picture.panels import fault, graph
from kit.view.picture.panels.lanes import LanesPanel
from kit.view.picture.panels.source import SourcePanel
from kit.view.picture.panels.stack import StackPanel
from kit.view.picture.panels.variables import VariablesPanel
from kit.view.picture.scene import SOURCE_WIDTH, WIDTH, Box, Fill, Font, Scene

MOST_FRAMES = 100
NO_STEPS = "The program took no steps."
_CAPTION_SIZE = 14
_CAPTION_WIDTH = 620  # a caption is still whole where the figure is squeezed
_GAP = 6
_TALLEST_COLUMN = 480  # with more, the figure would not fit on a laptop's screen


@dataclass(frozen=True)
class Storyboard:
    height: int
    scenes: list[Scene]
    steps: list[int]  # the index of each scene's step


def storyboard(trace: Trace, parting: Parting | None) -> Storyboard:
    if not trace.steps:
        scene = Scene()
        lines = _wrap_caption(failure_sentence(trace.failure) if trace.failure else NO_STEPS)
        scene.text(Font("caption", _CAPTION_SIZE), 0, 24, *([Span(line)] for line in lines))
        return Storyboard(20 * len(lines) + 20, [scene], [])

    shown = moments(trace, choose_frames(trace, parting, MOST_FRAMES))
    captions = [_wrap_caption(_caption(trace, moment)) for moment in shown]
    top = 28 + max(map(len, captions)) * _CAPTION_SIZE * LEADING

    variables = VariablesPanel(trace)
    below = variables.height and variables.height + _GAP
    rows = max(graph.lay_out(moment).rows for moment in shown)
    threads = list(dict.fromkeys(step.thread for step in trace.steps))
    is_fault = trace.failure and not trace.hangs
    stacks = StackPanel(trace)
    at_the_end = graph.lay_out(shown[-1]).rows * graph.ROW + 10 + stacks.height
    # In the last frame, stacks that need the room take the variables' place.
    borrowed = below if stacks.height and at_the_end + below > _TALLEST_COLUMN else 0
    situation_height = max(
        at_the_end - borrowed,
        rows * graph.ROW + 10,
        fault.HEIGHT if is_fault else 0,
        (240, 300, 364)[min(len(threads), 3) - 1] - below,
    )
    situation = Box(SOURCE_WIDTH + _GAP, top, WIDTH, top + situation_height)
    bottom = situation.bottom + below
    locks = lock_fills(trace)
    source = SourcePanel(trace, Box(0, top, SOURCE_WIDTH, bottom), threads)
    lanes = LanesPanel(trace, parting, shown, bottom + _GAP)
    whole_run = Scene()
    lanes.draw_whole_run(whole_run)
    first_access = min(accesses_to_target(trace), default=len(trace.steps))

    scenes = []
    for frame, (moment, caption) in enumerate(zip(shown, captions, strict=True)):
        scene = Scene({pen: list(shapes) for pen, shapes in whole_run.shapes.items()})
        folded = moment.index - shown[frame - 1].index - 1 if frame else 0
        _draw_heading(scene, trace, parting, moment, folded)
        tone = Tone.ALARM if moment.failed else Tone.PLAIN
        spans = ([Span(line, tone, moment.failed)] for line in caption)
        scene.text(Font("caption", _CAPTION_SIZE), 0, 34, *spans)
        if moment.failed and borrowed:
            situation, below = replace(situation, bottom=bottom), 0
        scene.box(Fill(markup.GREY_TINT), situation)
        source.draw(scene, moment)
        quiet = all(wait.kind is WaitKind.JOIN for wait in moment.step.waits)
        if is_fault and (moment.failed or (quiet and moment.index >= first_access)):
            fault.draw_fault(scene, trace, moment, situation)
        elif moment.failed and stacks.height:
            divide = situation.bottom - stacks.height
            graph.draw_graph(scene, moment, replace(situation, bottom=divide), locks)
            stacks.draw(scene, replace(situation, top=divide))
        else:
            graph.draw_graph(scene, moment, situation, locks)
        if below:
            box = Box(situation.left, situation.bottom + _GAP, WIDTH, bottom)
            variables.draw(scene, moment, box)
        lanes.draw(scene, frame)
        scenes.append(scene)
    return Storyboard(round(lanes.bottom) + 2, scenes, [moment.index for moment in shown])


def _caption(trace: Trace, moment: Moment) -> str:
    if trace.failure and moment.failed:
        return failure_sentence(trace.failure)
    return wording.caption(trace, moment.index, 4)


def _wrap_caption(caption: str) -> list[str]:
    return wrap(caption, _CAPTION_WIDTH, _CAPTION_SIZE, 4)


def _draw_heading(
    scene: Scene, trace: Trace, parting: Parting | None, moment: Moment, folded: int
) -> None:
    notes = [f"after {count(folded, 'folded step')}"] if folded else []
    for mark in landmarks_at(trace, parting, moment.index):
        if mark is Landmark.PARTING and parting:
            other = shorten(parting.thread, 30)
            same = parting.thread == moment.step.thread
            notes.append(f"{mark}: there {other} goes on {'in another way' if same else 'instead'}")
        else:
            notes.append(mark)
    if moment.index == len(trace.steps) - 1 and not trace.failure:
        notes.append("nothing failed in this run")
    heading = [Span(f"Step {moment.index + 1} of {len(trace.steps)}")]
    heading += [Span(f"  ·  {note}", Tone.ACCENT, True) for note in notes]
    scene.text(Font("heading"), 0, 14, heading)
