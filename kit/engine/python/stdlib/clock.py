"""Stand-ins for `time`, and for what else reads the clock."""

import time
from collections.abc import Callable
from datetime import UTC, tzinfo
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.python.access import sharing
from kit.engine.python.access.libraries import like_built_in
from kit.engine.python.stdlib.primitives import seconds_of, span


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


def today(method: Any, /, tz: tzinfo | None = None) -> object:
    """Stands in for the `now`, `utcnow` or `today` of a class of `datetime`."""
    kind = method.__self__
    if method.__name__ == "utcnow":
        return kind.fromtimestamp(seconds(), UTC).replace(tzinfo=None)
    return kind.fromtimestamp(seconds(), *([tz] if tz else []))


def _by_default_now[T](convert: Callable[[float], T]) -> Callable[..., T]:
    return lambda when=None, /: convert(seconds() if when is None else when)


_local_date = _by_default_now(time.localtime)

_FUNCTIONS: dict[str, Callable[..., object]] = {
    "sleep": sleep,
    "localtime": _local_date,
    "gmtime": _by_default_now(time.gmtime),
    "ctime": _by_default_now(time.ctime),
    "asctime": lambda date=None, /: time.asctime(date or _local_date()),
    "strftime": lambda form, date=None, /: time.strftime(form, date or _local_date()),
    **dict.fromkeys(("time", "monotonic", "perf_counter"), seconds),
    **dict.fromkeys(("time_ns", "monotonic_ns", "perf_counter_ns"), ticks),
}


STAND_INS = {name: like_built_in(function) for name, function in _FUNCTIONS.items()}
