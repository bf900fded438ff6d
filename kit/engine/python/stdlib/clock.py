"""Stand-ins for `time`, and for what else reads the clock."""

import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from datetime import UTC, tzinfo
from functools import partial
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.python.access import sharing
from kit.engine.python.inputs import durations
from kit.engine.python.stdlib.primitives import like_built_in, seconds_of, span

# These read the clock only to work out what is left of a timeout.
_KEEP_READINGS_TO_THEMSELVES = frozenset({"threading", "queue", "concurrent.futures._base"})
_CLOCKS = {
    "time": time.CLOCK_REALTIME,
    "monotonic": time.CLOCK_MONOTONIC,
    "perf_counter": time.CLOCK_MONOTONIC,
    "process_time": time.CLOCK_PROCESS_CPUTIME_ID,
    "thread_time": time.CLOCK_THREAD_CPUTIME_ID,
}


def sleep(duration: float, /) -> None:
    if (length := seconds_of(duration)) < 0:
        raise ValueError("sleep length must be non-negative")
    sharing.prepare()
    scheduler.sleep(span(length))


def _read(clock: int, /) -> int:
    time.clock_getres(clock)  # raises if there is no such clock
    sharing.prepare()
    durations.are_followed = True
    return int(scheduler.read_clock(clock))


def _in_seconds(clock: int, /) -> float:
    return _read(clock) / 1e9


def seconds(*, is_for_timeout: bool = False) -> float:
    """On the monotonic clock."""
    if not is_for_timeout and not _is_for_timeout():
        return _in_seconds(time.CLOCK_MONOTONIC)
    sharing.prepare()
    return int(scheduler.read_clock_for_timeout()) / 1e9


def _is_for_timeout() -> bool:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("kit.engine."):
        frame = frame.f_back
    return frame.f_globals.get("__name__") in _KEEP_READINGS_TO_THEMSELVES


_time_of_day = partial(_in_seconds, time.CLOCK_REALTIME)


def today(method: Any, /, tz: tzinfo | None = None) -> object:
    """Stands in for the `now`, `utcnow` or `today` of a class of `datetime`."""
    kind = method.__self__
    if method.__name__ == "utcnow":
        return kind.fromtimestamp(_time_of_day(), UTC).replace(tzinfo=None)
    return kind.fromtimestamp(_time_of_day(), *([tz] if tz else []))


def _by_default_now[T](convert: Callable[[float], T]) -> Callable[..., T]:
    return lambda when=None, /: convert(_time_of_day() if when is None else when)


_local_date = _by_default_now(time.localtime)

_FUNCTIONS: dict[str, Callable[..., object]] = {
    "sleep": sleep,
    "localtime": _local_date,
    "gmtime": _by_default_now(time.gmtime),
    "ctime": _by_default_now(time.ctime),
    "asctime": lambda date=None, /: time.asctime(date or _local_date()),
    "strftime": lambda form, date=None, /: time.strftime(form, date or _local_date()),
    **{name: partial(_in_seconds, clock) for name, clock in _CLOCKS.items()},
    **{f"{name}_ns": partial(_read, clock) for name, clock in _CLOCKS.items()},
    "monotonic": seconds,
    "clock_gettime": _in_seconds,
    "clock_gettime_ns": _read,
}


STAND_INS = {name: like_built_in(function) for name, function in _FUNCTIONS.items()}


def adapt(strptime: Any) -> None:
    """Parsing a date is one step, in which no thread may wait. See shortcuts/unseen.py."""
    strptime._cache_lock = nullcontext()
