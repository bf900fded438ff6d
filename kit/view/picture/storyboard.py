"""Lays a trace out as one scene per frame."""

from dataclasses import dataclass

from kit.base.words import count, shorten
from kit.trace.steps import Parting, Trace
from kit.view import wording
from kit.view.findings import failure_sentence
from kit.view.folding import choose_frames
from kit.view.landmarks import Landmark, landmarks_at
from kit.view.moments import Moment, moments
from kit.view.picture.lettering import LEADING, Line, Span, Tone, fit, text_width, wrap
from kit.view.picture.panels.lanes import LanesPanel
from kit.view.picture.panels.situation import SituationPanel
from kit.view.picture.panels.source import SourcePanel
from kit.view.picture.scene import GAP, SOURCE_WIDTH, WIDTH, Box, Font, Scene, Size, Stacking

MOST_FRAMES = 100
NO_STEPS = "The program took no steps."
_CAPTION_SIZE = 13
_TALLEST = 550  # with its controls, the picture then fits JupyterLab on a screen 768 high
_PANEL_HEIGHTS = (250, 300, 350)  # that are comfortable for one, two, and more threads


@dataclass(frozen=True)
class Storyboard:
    height: int
    scenes: list[Scene]
    steps: list[int]  # the index of each scene's step
    captions: list[str]  # what each scene says at its top
    stacking: Stacking | None = None


def storyboard(trace: Trace, parting: Parting | None) -> Storyboard:
    if not trace.steps:
        scene, title = Scene(), failure_sentence(trace.failure) if trace.failure else NO_STEPS
        lines = _wrap_caption(title)
        scene.text(Font("caption", _CAPTION_SIZE), 0, 24, *([Span(line)] for line in lines))
        return Storyboard(20 * len(lines) + 20, [scene], [], [title])

    shown = moments(trace, choose_frames(trace, parting, MOST_FRAMES))
    captions = [_wrap_caption(_caption(trace, moment)) for moment in shown]
    top = round(23 + max(map(len, captions)) * _CAPTION_SIZE * LEADING)
    threads = list(dict.fromkeys(step.thread for step in trace.steps))
    lanes = LanesPanel(trace, parting, shown)
    situation = SituationPanel(trace, shown)
    wanted = max(situation.best_height, _PANEL_HEIGHTS[min(len(threads), 3) - 1])
    room = _TALLEST - top - GAP - lanes.height
    bottom = top + round(max(min(wanted, room), situation.least_height))
    source = SourcePanel(trace, Box(0, top, SOURCE_WIDTH, bottom), threads)
    whole_run = lanes.whole_run(bottom + GAP)

    scenes, told = [], []
    for frame, (moment, caption) in enumerate(zip(shown, captions, strict=True)):
        scene = Scene({pen: list(shapes) for pen, shapes in whole_run.shapes.items()})
        folded = moment.index - shown[frame - 1].index - 1 if frame else 0
        heading = _heading(trace, parting, moment, folded)
        scene.text(Font("heading", sizes=Size.DESK), 0, 13, heading)
        tone = Tone.ALARM if moment.failed else Tone.PLAIN
        spans = ([Span(line, tone, moment.failed)] for line in caption)
        scene.text(Font("caption", _CAPTION_SIZE, sizes=Size.DESK), 0, 31, *spans)
        source.draw(scene, moment)
        situation.draw(scene, moment, Box(SOURCE_WIDTH + GAP, top, WIDTH, bottom))
        lanes.draw_cursor(scene, frame, bottom + GAP)
        scenes.append(scene)
        told.append(
            wording.printable(f"{''.join(span.text for span in heading)}. {' '.join(caption)}")
        )
    height = bottom + GAP + lanes.height
    steps = [moment.index for moment in shown]
    return Storyboard(height, scenes, steps, told, Stacking.of(top, bottom, height))


def _caption(trace: Trace, moment: Moment) -> str:
    if trace.failure and moment.failed:
        return failure_sentence(trace.failure)
    return wording.caption(trace, moment.index, 4)


def _wrap_caption(caption: str) -> list[str]:
    return wrap(caption, WIDTH, _CAPTION_SIZE, 4)


def _heading(trace: Trace, parting: Parting | None, moment: Moment, folded: int) -> Line:
    notes = [f"after {count(folded, 'folded step')}"] if folded else []
    for mark in landmarks_at(trace, parting, moment.index):
        if mark is Landmark.PARTING and parting:
            other = shorten(parting.thread, 30)
            notes.append(f"{mark}: there {other} {wording.parting_deed(trace, parting)}")
        else:
            notes.append(mark)
    if moment.index == len(trace.steps) - 1 and not trace.failure:
        notes.append("nothing failed in this run")
    step = f"Step {moment.index + 1} of {len(trace.steps)}"
    said = fit("".join(f" · {note}" for note in notes), WIDTH - text_width(step, 12), 12)
    return [Span(step), Span(said, Tone.ACCENT, True)]
