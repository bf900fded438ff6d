"""The same program with no scheduler: plain C, real threads, and whatever order they take."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kit.base.errors import KitError
from kit.base.words import count
from kit.engine.python.loading.snippet_module import require_scenario
from kit.native.arguments import (
    require_callable,
    require_count,
    require_flag,
    require_seconds,
)
from kit.native.listing import describe
from kit.native.loading import made_ready
from kit.native.repeat import in_worker, run_many
from kit.program.packing import pack
from kit.program.source.languages import PythonProgram
from kit.program.source.snippet import Snippet
from kit.view import markup

# Inlined code, such as Py_DECREF, would hide the line that called it.
_COMPILE_FLAGS = ("-O0", "-Dalways_inline=")
_MAX_MESSAGES = 5


@dataclass(frozen=True, repr=False)
class NativeResult:
    """How the runs ended. It has no verdict: clean runs prove nothing about other schedules."""

    requested: int
    clean: int
    failures: tuple[tuple[str, int], ...]  # each message with its count, commonest first
    hung: int
    stacks: str  # of the first run that hung
    timeout: float
    _all_frames: str = ""
    _obstacle: str = ""
    _met_limit: bool = False

    @property
    def failed(self) -> int:
        return sum(times for _, times in self.failures)

    @property
    def runs(self) -> int:
        return self.clean + self.failed + self.hung

    @property
    def summary(self) -> str:
        return (
            f"Of {count(self.runs, 'run')} with no scheduler, {self.clean:,} "
            f"ended cleanly, {self.failed:,} failed and {self.hung:,} hung."
        )

    def _details(self) -> str:
        lines = [f"{times:,} × {message}" for message, times in self.failures[:_MAX_MESSAGES]]
        if others := sum(times for _, times in self.failures[_MAX_MESSAGES:]):
            lines.append(f"{others:,} × other messages")
        if self.runs < self.requested:
            when = "at that limit" if self._met_limit else f"after {self.hung} hangs"
            lines.append(f"Stopped {when}, short of {self.requested:,} runs.")
        if self.hung:
            lines.append(f"Still running after {self.timeout:g} s. Innermost call first:")
            lines.append(self.stacks)
        if self._obstacle:
            lines.append(f"Only Python's frames and threads are shown, because {self._obstacle}.")
        if self.clean == self.runs:
            lines.append("That covers only the schedules that this machine happened to take.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"{self.summary}\n{self._details()}"

    def _repr_html_(self) -> str:
        colour = markup.RULE if self.clean == self.runs else markup.ALARM
        style = "margin:4px 0 0;background-color:transparent;white-space:pre;overflow-x:auto"
        body = markup.element("pre", markup.escape(self._details()), style)
        if self._all_frames:
            frames = markup.element("pre", markup.escape(self._all_frames), style)
            body += markup.details("The same stacks with no frame folded away", frames)
        return markup.banner(markup.element("b", self.summary) + body, colour)


def run_native(
    scenario: Callable[..., object] | None,
    snippet: Snippet | None = None,
    *,
    runs: int = 100,
    timeout: float = 5.0,
    hold_gil: bool = False,
) -> NativeResult:
    """Run `scenario(lib)` on real threads, `runs` times, each in a fresh process.

    With no snippet it runs `scenario()`, and with no scenario the snippet's `main()`. A run that
    lasts over `timeout` seconds counts as hung, and the third hang ends the experiment.
    So does the first run that goes over a limit on memory, output, forks or threads.
    With `hold_gil`, `lib` is a `PyDLL`: its functions keep the GIL.
    """
    if snippet is not None and not isinstance(snippet, Snippet):
        raise KitError(f"The second argument must be a Snippet, not {type(snippet).__name__}.")
    if scenario is not None or snippet is None:
        require_callable("scenario", scenario, takes_library=snippet is not None)
    require_count("runs", runs)
    require_seconds("timeout", timeout)
    require_flag("hold_gil", hold_gil)
    if snippet and isinstance(snippet.program, PythonProgram):
        require_scenario(scenario, snippet, hold_gil)
    built = made_ready(snippet, _COMPILE_FLAGS) if snippet else None
    library = built if isinstance(built, Path) else None
    parcel = pack((scenario, built), in_worker, is_scheduled=False)
    endings = in_worker(run_many, parcel, runs, timeout, hold_gil)
    hang = next((ending.hang for ending in endings if ending.hang), None)
    failures = Counter(ending.message for ending in endings if ending.kind == "failed")
    return NativeResult(
        requested=runs,
        clean=sum(ending.kind == "clean" for ending in endings),
        failures=tuple(failures.most_common()),
        hung=sum(ending.kind == "hung" for ending in endings),
        stacks=describe(hang, library, folded=True) if hang else "",
        timeout=timeout,
        _all_frames=describe(hang, library, folded=False) if hang else "",
        _obstacle=hang.obstacle if hang else "",
        _met_limit=endings[-1].is_over_limit,
    )
