"""Stand-ins for `time`."""

from collections.abc import Callable

from kit.runtime.python import sharing
from kit.runtime.python.primitives import seconds_of, span
from kit.runtime.scheduler import scheduler


def sleep(duration: float, /) -> None:
    if (length := seconds_of(duration)) < 0:
        raise ValueError("sleep length must be non-negative")
    sharing.prepare()
    scheduler.sleep(span(length))


def ticks(*, is_for_timeout: bool = False) -> int:
    sharing.prepare()
    return int(scheduler.read_clock(is_for_timeout))


def seconds(*, is_for_timeout: bool = False) -> float:
    return ticks(is_for_timeout=is_for_timeout) / 1e9


STAND_INS: dict[str, Callable[..., object]] = {
    "sleep": sleep,
    **dict.fromkeys(("time", "monotonic", "perf_counter"), seconds),
    **dict.fromkeys(("time_ns", "monotonic_ns", "perf_counter_ns"), ticks),
}
