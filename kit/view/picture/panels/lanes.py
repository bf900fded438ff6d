"""The timeline: a lane for each thread, with its steps, the locks it holds and its waits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from kit.base.words import count
from kit.trace.cycles import cycles
from kit.trace.steps import Action, Parting, Trace, WaitKind, place_of
from kit.view import markup, wording
from kit.view.landmarks import Landmark, landmarks, lead, milestone
from kit.view.moments import Moment
from kit.view.picture.lettering import Span, Tone, fit, text_width
from kit.view.picture.lock_colours import lock_fills
from kit.view.picture.scene import WIDTH, Box, Fill, Font, Mark, Scene, Stroke

LEFT = 146
RIGHT = WIDTH - 64  # what is still held or awaited at the end runs on past the last step
_MOST_LANES = 12
_MOST_BARS = 4  # locks named at once in one lane; one more bar counts the rest
_FOOTER = 15
_HEADER = 34
_TRACK = 18
_BAR = 13
_GREY = "#7C838F"
_BLOCKED = Fill("rgba(213,94,0,0.1)", markup.ALARM, "rgba(213,94,0,0.35)")
_JOINING = Fill("rgba(128,134,145,0.1)", _GREY, "rgba(128,134,145,0.35)")
_MORE_LOCKS = Fill("rgba(128,134,145,0.3)", _GREY)
_LABEL = Font("bars", 10)

type _Stretch = tuple[str, range]  # a lock, and the frames in which it is held


@dataclass(frozen=True)
class _Lane:
    name: str
    box: Box
    bars: list[list[_Stretch]]

    @property
    def track(self) -> float:
        return self.box.top + 2 + _TRACK / 2


class LanesPanel:
    """One column per frame. The whole run is always drawn, and a cursor moves over it."""

    def __init__(
        self, trace: Trace, parting: Parting | None, moments: Sequence[Moment], top: float
    ) -> None:
        self._moments, self._locks, self._top = moments, lock_fills(trace), top
        self._marks = landmarks(trace, parting)
        self._lead = lead(trace)
        self._is_hang = trace.hangs
        self._pitch = (RIGHT - LEFT) / max(len(moments) - 1, 1)
        self._lanes: dict[str | None, _Lane] = {}  # None gathers the threads with no lane
        own = _threads_with_lanes(trace, moments)
        others = len(trace.threads) - len(own)
        self.bottom = top + _HEADER
        for thread in [*own, None] if others > 0 else own:
            bars = _pack(self._holds(thread), len(moments))
            height = max(_TRACK + len(bars) * (_BAR + 1) + 6, 30)
            box = Box(0, self.bottom, WIDTH, self.bottom + height)
            name = count(others, "other thread") if thread is None else thread
            self._lanes[thread] = _Lane(name, box, bars)
            self.bottom = box.bottom
        self._floor = self.bottom
        named = ((frame, milestone(moment.step)) for frame, moment in enumerate(moments))
        self._milestones = [(frame, name) for frame, name in named if name]
        self.bottom += _FOOTER * bool(self._milestones)

    @property
    def _key(self) -> str:
        key = "● step    ◆ write    ▨ waiting    ▬ lock held"
        key += f"    ◯ {self._lead[0]}" if self._lead else ""
        return key + "    ⁄⁄ folded" * (self._moments[-1].index >= len(self._moments))

    def draw_whole_run(self, scene: Scene) -> None:
        scene.text(Font("titles", 10), 0, self._top + 12, [Span("TIMELINE", Tone.MUTED, True)])
        scene.text(Font("key", 10, "end"), WIDTH, self._top + 12, [Span(self._key, Tone.MUTED)])
        for thread, lane in self._lanes.items():
            scene.draw(Stroke(markup.RULE), (0, lane.box.top), (WIDTH, lane.box.top))
            name = Span(fit(lane.name, LEFT - 22, 12), bold=True)
            scene.text(Font("lanes"), 0, lane.box.top + 14, [name])
            self._draw_waits(scene, thread, lane)
        scene.draw(Stroke(markup.RULE), (0, self._floor), (WIDTH, self._floor))
        self._draw_milestones(scene)
        self._draw_holds(scene)
        self._draw_steps(scene)
        if Landmark.PARTING in self._marks:
            self._draw_parting(scene)

    def draw(self, scene: Scene, frame: int) -> None:
        moment, x = self._moments[frame], self._x(frame)
        scene.draw(Stroke(markup.BLUE, 1.5), (x, self._top + _HEADER), (x, self._floor))
        for thread, lane in self._lanes.items():
            if thread is not None:
                where = place_of(moment.stacks.get(thread, ()))
                where = moment.vanished.get(thread, "ended") if thread in moment.ended else where
                where = fit(where, LEFT - 22, 10)
                scene.text(Font(f"position of {thread}", 10), 0, lane.box.top + 26, [Span(where)])

    def _x(self, frame: float) -> float:
        return LEFT + frame * self._pitch

    def _lane(self, thread: str) -> _Lane:
        return self._lanes.get(thread) or self._lanes[None]

    def _holds(self, thread: str | None) -> list[_Stretch]:
        held = [moment.step.locks_of(thread) for moment in self._moments]
        return [
            stretch
            for lock in dict.fromkeys(lock for locks in held for lock in locks)
            for stretch in _runs([lock if lock in locks else None for locks in held])
        ]

    def _span(self, frames: range, top: float, height: float) -> Box:
        """From the step that began it to the step that ended it."""
        right = self._x(frames.stop) if frames.stop < len(self._moments) else WIDTH - 1
        return Box(self._x(frames.start), top, right, top + height)

    def _draw_waits(self, scene: Scene, thread: str | None, lane: _Lane) -> None:
        waits = [moment.step.wait_of(thread) for moment in self._moments]
        for wait, frames in _runs([wait and replace(wait, stack=()) for wait in waits]):
            box = self._span(frames, lane.box.top + 4, _TRACK - 4)
            scene.box(_JOINING if wait.kind is WaitKind.JOIN else _BLOCKED, box)
            room = min(box.width - 12, box.width * 0.8)
            if room > 30:
                verb = "spins" if wait.kind is WaitKind.SPIN else "waits"
                about = "on" if wait.kind is WaitKind.SPIN else "for"
                phrase = wording.wait_phrase(wait)
                choices = phrase, f"{verb} {about} {wait.target}", wait.target, verb
                label = next((each for each in choices if text_width(each, 10) <= room), verb)
                scene.text(_LABEL, box.left + 10, box.bottom - 4, [Span(label)])

    def _draw_holds(self, scene: Scene) -> None:
        # A bar too short for its lock's name gets a number, so that colour is never the only clue.
        numbers: dict[str, int] = {}
        for lane in self._lanes.values():
            for row, stretches in enumerate(lane.bars):
                top = lane.box.top + _TRACK + 3 + row * (_BAR + 1)
                for lock, frames in stretches:
                    box = self._span(frames, top, _BAR - 1)
                    scene.box(self._locks.get(lock, _MORE_LOCKS), box)
                    label = fit(lock, box.width - 4, 10)
                    if label != lock and box.width < 70:
                        label = str(numbers.setdefault(lock, len(numbers) + 1))
                    scene.text(_LABEL, box.left + min(3, box.width / 8), top + 9, [Span(label)])
        if numbers:
            self._draw_lock_key(scene, list(numbers))

    def _draw_lock_key(self, scene: Scene, locks: list[str]) -> None:
        room = WIDTH - 80 - text_width(self._key, 10)
        entries = [f"{number} = {lock}" for number, lock in enumerate(locks, 1)]
        if text_width("   ".join(entries), 10) > room:
            entries = [fit(entry, max(room / len(entries) - 10, 70), 10) for entry in entries]
        key = fit("   ".join(entries), room, 10)
        scene.text(_LABEL, 70, self._top + 12, [Span(key, Tone.MUTED)])

    def _draw_milestones(self, scene: Scene) -> None:
        """From the last one back. A label with no room near its line is left out."""
        edge = float(WIDTH)
        for frame, name in reversed(self._milestones):
            x, width = self._x(frame), text_width(name, 10)
            scene.draw(Stroke(_GREY, 1.5, True), (x, self._top + _HEADER), (x, self._floor + 3))
            left = min(x - width / 2, edge - width)
            if left + width > x - 8:
                font = Font("milestones", 10, "middle")
                scene.text(font, left + width / 2, self._floor + 13, [Span(name, bold=True)])
                edge = left - 6

    def _draw_steps(self, scene: Scene) -> None:
        size = 7 if self._pitch > 9 else 5
        path = []
        for frame, moment in enumerate(self._moments):
            point = self._x(frame), self._lane(moment.step.thread).track
            path.append(point)
            culprit = _culprit(moment, self._is_hang) if moment.failed else None
            if culprit == moment.step.thread:
                scene.draw(Mark("x", markup.ALARM, 13), point)
            elif culprit:
                scene.draw(Mark("circle", _GREY, size), point)
                scene.draw(Mark("x", markup.ALARM, 13), (point[0], self._lane(culprit).track))
            elif how := moment.vanished.get(moment.step.thread):
                scene.draw(Mark("x", markup.AMBER, 10), point)
                if point[0] + 10 + text_width(how, 10) < WIDTH and self._stays_away(moment):
                    scene.text(_LABEL, point[0] + 10, point[1] + 4, [Span(how)])
            elif moment.step.does(Action.WRITE):
                scene.draw(Mark("diamond", markup.BLUE, size), point)
            else:
                scene.draw(Mark("circle", _GREY, size), point)
            if self._lead and moment.index == self._lead[1]:
                scene.draw(Mark("circle-open", markup.AMBER, 15), point)
            if frame and moment.index > self._moments[frame - 1].index + 1:
                between = self._x(frame - 0.5), self._top + _HEADER + 4
                scene.text(Font("folds", 12, "middle"), *between, [Span("⁄⁄", bold=True)])
        turns = [list(turn) for _, turn in groupby(path, key=lambda point: point[1])]
        scene.draw(Stroke(markup.RULE), *(end for turn in turns for end in (turn[0], turn[-1])))

    def _stays_away(self, moment: Moment) -> bool:
        """Its lane is empty from here on, so there is room to write in it."""
        thread = moment.step.thread
        return thread in self._lanes and thread in self._moments[-1].vanished

    def _draw_parting(self, scene: Scene) -> None:
        indices = [moment.index for moment in self._moments]
        x = max(self._x(indices.index(self._marks[Landmark.PARTING]) - 0.5), LEFT - 8)
        baseline = self._top + _HEADER - 6
        scene.draw(Stroke(markup.GREEN, 2, True), (x, baseline + 3), (x, self._floor))
        if x < WIDTH / 2:
            scene.text(_LABEL, x - 2, baseline, [Span(f"▾ {Landmark.PARTING}")])
        else:
            scene.text(Font("flag", 10, "end"), x + 3, baseline, [Span(f"{Landmark.PARTING} ▾")])


def _culprit(moment: Moment, is_hang: bool) -> str:
    """The last thread to stop in a hang may be a bystander, queued behind the cycle."""
    stuck = [wait.thread for cycle in cycles(moment.step.waits) for wait in cycle]
    return stuck[0] if is_hang and stuck and moment.step.thread not in stuck else moment.step.thread


def _threads_with_lanes(trace: Trace, moments: Sequence[Moment]) -> list[str]:
    if len(trace.threads) <= _MOST_LANES:
        return list(trace.threads)
    telling = [trace.steps[index].thread for index in landmarks(trace, None).values()]
    telling += [wait.thread for wait in moments[-1].step.waits if wait.holder]
    telling += [moment.step.thread for moment in reversed(moments)]
    chosen = list(dict.fromkeys(telling))[: _MOST_LANES - 1]
    return [thread for thread in trace.threads if thread in chosen]


def _runs[T](by_frame: Sequence[T | None]) -> Iterator[tuple[T, range]]:
    start = 0
    for value, run in groupby(by_frame):
        stop = start + len(list(run))
        if value is not None:
            yield value, range(start, stop)
        start = stop


def _pack(stretches: list[_Stretch], frames: int) -> list[list[_Stretch]]:
    rows: list[list[_Stretch]] = []
    for lock, held in sorted(stretches, key=lambda stretch: stretch[1].start):
        if free := [row for row in rows if row[-1][1].stop <= held.start]:
            free[0].append((lock, held))
        else:
            rows.append([(lock, held)])
    if len(rows) <= _MOST_BARS + 1:
        return rows
    rest = [held for row in rows[_MOST_BARS:] for _, held in row]
    counts = [sum(frame in held for held in rest) for frame in range(frames)]
    label = f"up to {count(max(counts), 'more lock')}"
    return [*rows[:_MOST_BARS], list(_runs([label if some else None for some in counts]))]
