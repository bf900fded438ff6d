"""A window on the source for each of a few threads, with its state and its call stack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kit.base.words import shorten
from kit.trace.cycles import cycles
from kit.trace.source import Source, Stack
from kit.trace.steps import Trace, WaitKind
from kit.view import markup
from kit.view.landmarks import Landmark, lead
from kit.view.moments import Moment
from kit.view.picture.lettering import LEADING, Line, Span, Tone, fit, text_width, wrap
from kit.view.picture.scene import Box, Fill, Font, Scene

_MOST_WINDOWS = 3
_HEADER = 36
_CLOSED = 22
_NOT_BOLD = 1.05  # widths are estimated for bold, so a little more plain text fits
_GAP = 6
_SIZE = 12
_LONGEST_LINE = 110
_PAUSED_TINT = "rgba(128,134,145,0.2)"


@dataclass
class _Window:
    box: Box
    thread: str
    used_at: int = -1
    file: str = ""
    first_line: int = 1

    @property
    def rows(self) -> int:
        return int((self.box.height - _HEADER - 2) / (_SIZE * LEADING))

    def scroll_to(self, source: Source, line: int) -> None:
        """Stays still while it can, which is easier to follow and smaller to store."""
        if source.name != self.file or not 0 < line - self.first_line < self.rows - 1:
            last_start = len(source.text.rstrip().split("\n")) - self.rows + 1
            self.file = source.name
            self.first_line = max(1, min(line - (self.rows - 1) // 2, last_start))


class SourcePanel:
    """Draws the moments in order: each thread keeps its window until another needs it."""

    def __init__(self, trace: Trace, box: Box, threads: Sequence[str]) -> None:
        self._trace, self._lead = trace, lead(trace)
        self._sources = {source.name: source for source in trace.sources}
        self._first_stacks = {step.thread: step.stack for step in trace.steps[::-1] if step.stack}
        self._box = box
        self._windows = [_Window(box, thread) for thread in threads[:_MOST_WINDOWS]]

    def draw(self, scene: Scene, moment: Moment) -> None:
        self._assign(moment)
        self._share_room(moment)
        for number, window in enumerate(self._windows):
            scene.box(Fill(markup.GREY_TINT), window.box)
            self._draw_window(scene, moment, window, number)

    def _assign(self, moment: Moment) -> None:
        wanted = [moment.step.thread]
        if moment.failed:
            if self._lead:
                wanted.append(self._trace.steps[self._lead[1]].thread)
            wanted += [wait.thread for cycle in cycles(moment.step.waits) for wait in cycle]
            wanted += [wait.thread for wait in moment.step.waits]
            wanted += moment.vanished
        wanted = list(dict.fromkeys(wanted))[: len(self._windows)]
        for thread in wanted:
            own = [window for window in self._windows if window.thread == thread]
            spare = [window for window in self._windows if window.thread not in wanted]
            window = min(own or spare, key=lambda window: window.used_at)
            window.thread, window.used_at = thread, moment.index

    def _share_room(self, moment: Moment) -> None:
        """At the failure, a thread that ended in peace keeps only its heading."""
        idle = moment.ended - {*moment.vanished, moment.step.thread} if moment.failed else set()
        if self._lead:
            idle = idle - {self._trace.steps[self._lead[1]].thread}
        closed = [window.thread in idle for window in self._windows]
        room = self._box.height + _GAP - sum(closed) * (_CLOSED + _GAP)
        top = self._box.top
        for window, is_closed in zip(self._windows, closed, strict=True):
            height = _CLOSED if is_closed else room / closed.count(False) - _GAP
            if round(height) != round(window.box.height):
                window.file = ""  # so that it scrolls afresh
            window.box = Box(self._box.left, top, self._box.right, top + height)
            top += height + _GAP

    def _state(self, moment: Moment, thread: str) -> tuple[Span, Stack, str | None]:
        """What to say of the thread, where to show it, and the tint of its line."""
        stack = moment.stacks.get(thread, ())
        failure = self._trace.failure
        if moment.failed and failure and failure.thread == thread:
            return Span("✕ fails here", Tone.ALARM, True), stack, markup.ALARM_TINT
        if moment.failed and self._lead:
            mark, index = self._lead
            cause = self._trace.steps[index]
            if cause.thread == thread and not cause.stack and thread in moment.ended:
                return Span(f"ended at step {index + 1}, {mark}", bold=True), stack, None
            if cause.thread == thread:
                # The longest name would not fit, and the other panels give it.
                name = "" if mark is Landmark.SEEN else f", {mark}"
                said = Span(f"was here at step {index + 1}{name}", bold=True)
                return said, cause.stack, markup.AMBER_TINT
        if wait := moment.step.wait_of(thread):
            phrase = moment.wait_phrase(wait)
            if wait.kind is WaitKind.JOIN and not (moment.failed and self._trace.hangs):
                return Span(phrase, Tone.MUTED), stack, _PAUSED_TINT
            return Span(phrase, Tone.ALARM), stack, markup.ALARM_TINT
        if thread in moment.vanished:
            return Span(f"was {moment.vanished[thread]}", bold=True), stack, markup.AMBER_TINT
        if thread in moment.ended:
            return Span("has ended", Tone.MUTED), stack, None
        if thread == moment.step.thread:
            tint = markup.BLUE_TINT if moment.step.stack else None
            return Span("▶ running", Tone.ACCENT, True), stack, tint
        if not stack:
            return Span("yet to run", Tone.MUTED), self._first_stacks.get(thread, ()), None
        return Span("paused", Tone.MUTED), stack, _PAUSED_TINT

    def _draw_window(self, scene: Scene, moment: Moment, window: _Window, number: int) -> None:
        thread, box, left = window.thread, window.box, window.box.left + 8
        state, stack, tint = self._state(moment, thread)
        name = fit(thread, 170, _SIZE) + "  "
        room = box.width - 10 - text_width(name, _SIZE)
        heading = [Span(name, bold=True), replace(state, text=_fit_words(state.text, room))]
        scene.text(Font(f"state {number}", clipped=True), left, box.top + 15, heading)
        if box.height < _HEADER:
            return
        font = Font(f"stack {number}", 11, clipped=True)
        calls = _calls(stack, box.width * _NOT_BOLD)
        scene.text(font, left, box.top + 29, [Span(calls, Tone.MUTED)])
        if not stack or stack[0].file not in self._sources:
            return
        source, line = self._sources[stack[0].file], stack[0].line
        window.scroll_to(source, line)
        top, pitch = box.top + _HEADER, _SIZE * LEADING
        font = Font(f"code {number}", _SIZE, mono=True, clipped=True)
        scene.text(font, left + 4, top + _SIZE, *_listing(source, window.first_line, window.rows))
        if tint and 0 <= line - window.first_line < window.rows:
            top += (line - window.first_line) * pitch
            scene.box(Fill(tint), Box(box.left, top, box.right, top + pitch))
            scene.text(Font("pointers", 13), box.left + 2, top + 12, [Span("›", bold=True)])


def _fit_words(text: str, room: float) -> str:
    if text_width(text, _SIZE) <= room:
        return text
    return wrap(text, room - 2 * _SIZE, _SIZE, 2)[0] + " …"


def _calls(stack: Stack, room: float) -> str:
    """The callers give up their places first, and then the outermost go."""
    if not stack:
        return "outside the program's own code"
    placed = [f"{frame.function} ({frame})" for frame in stack]
    bare = [placed[0], *(frame.function for frame in stack[1:])]
    choices = [placed, bare]
    choices += ([*bare[:kept], f"{len(bare) - kept} more"] for kept in range(len(bare) - 1, 0, -1))
    texts = [" ← ".join(choice) for choice in choices]
    return next((text for text in texts if text_width(text, 11) <= room), fit(texts[-1], room, 11))


def _listing(source: Source, first: int, rows: int) -> list[Line]:
    texts = source.text.rstrip().split("\n")[first - 1 : first - 1 + rows]
    texts = [text.expandtabs(4).rstrip() for text in texts]
    indent = min((len(text) - len(text.lstrip()) for text in texts if text), default=0)
    digits = len(str(first + rows))
    comment = ("#",) if source.language == "python" else ("//", "/*", "* ", "*/")
    lines: list[Line] = []
    for number, text in enumerate(texts, first):
        # Deep code gives up its margin; the rest keeps it, so that scrolling does not shift it.
        shown = shorten(text[max(indent - 4, 0) :], _LONGEST_LINE)
        tone = Tone.MUTED if text.lstrip().startswith(comment) else Tone.PLAIN
        lines.append([Span(f"{number:>{digits}}  "), Span(shown, tone)])
    return lines
