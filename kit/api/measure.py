"""What each variant costs on this machine: optimised, on real threads, with no scheduler."""

import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from kit.base.errors import KitError
from kit.engine.python.loading.snippet_module import require_scenario
from kit.native.arguments import (
    require_callable,
    require_count,
    require_flag,
    require_seconds,
)
from kit.native.loading import made_ready
from kit.native.repeat import in_worker, take_samples
from kit.program.packing import pack
from kit.program.source.languages import PythonProgram
from kit.program.source.snippet import Snippet
from kit.view import measure_chart
from kit.view.picture.animation import PLOTLY_TYPE

_TIME_UNITS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))


@dataclass(frozen=True, repr=False)
class Measurement:
    """`samples` holds each variant's figures, in `unit`, in the order in which they were taken."""

    title: str
    unit: str
    samples: Mapping[str, tuple[float, ...]]

    def median(self, variant: str) -> float:
        if variant not in self.samples:
            raise KitError(f"{variant!r} was not measured. These were: {', '.join(self.samples)}.")
        return statistics.median(self.samples[variant])

    def ratio(self, variant: str) -> float | None:
        """The median over the first variant's, or None if that one's runs are not all above 0."""
        median, first = self.median(variant), next(iter(self.samples))
        return median / self.median(first) if min(self.samples[first]) > 0 else None

    def _chart(self) -> measure_chart.Chart:
        unit, size = self.unit, 1.0
        if unit == "s":
            largest = max(map(self.median, self.samples))
            unit, size = next((pair for pair in _TIME_UNITS if pair[1] <= largest), _TIME_UNITS[-1])
        bars = tuple(
            measure_chart.Bar(
                name, self.median(name) / size, tuple(x / size for x in samples), self.ratio(name)
            )
            for name, samples in self.samples.items()
        )
        return measure_chart.Chart(self.title, unit, bars)

    def __repr__(self) -> str:
        return measure_chart.as_text(self._chart())

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        chart = self._chart()
        return {
            PLOTLY_TYPE: measure_chart.as_plotly(chart),
            "image/svg+xml": measure_chart.as_svg(chart),
            "text/plain": measure_chart.as_text(chart),
        }


def measure(
    workload: Callable[[Any], object],
    variants: Mapping[str, Snippet],
    *,
    per: int = 1,
    unit: str | None = None,
    title: str | None = None,
    repeats: int = 9,
    timeout: float = 60.0,
    hold_gil: bool = False,
) -> Measurement:
    """Time `workload(lib)` on each variant, `repeats` times, each time in a fresh process.

    With a `unit`, the workload returns its own figure instead, such as bytes or CPU seconds.
    Either is divided by `per`. A ctypes call costs more than a mutex does, so to measure small
    things add a loop in C with `Snippet.variant`, and have the workload call that once.
    With `hold_gil`, `lib` is a `PyDLL`: its functions keep the GIL.
    """
    require_callable("workload", workload, takes_library=True)
    require_count("per", per)
    require_count("repeats", repeats)
    require_seconds("timeout", timeout)
    require_flag("hold_gil", hold_gil)
    if not (
        isinstance(variants, Mapping)
        and variants
        and all(isinstance(k, str) and isinstance(v, Snippet) for k, v in variants.items())
    ):
        raise KitError("variants must map names to snippets, as in {'original': snippet}.")
    if not isinstance(unit, str | None) or not isinstance(title, str | None):
        raise KitError("unit and title must be text.")
    for each in variants.values():
        if isinstance(each.program, PythonProgram):
            require_scenario(workload, each, hold_gil)
    libraries = {name: made_ready(each, ["-O2"]) for name, each in variants.items()}
    parcel = pack((workload, libraries), in_worker, is_scheduled=False)
    figures = in_worker(take_samples, parcel, unit is None, repeats, timeout, hold_gil)
    return Measurement(
        title=title or str(getattr(workload, "__name__", "workload")),
        unit="s" if unit is None else unit,
        samples={name: tuple(x / per for x in samples) for name, samples in figures.items()},
    )
