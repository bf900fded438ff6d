"""Shortcuts within `logging`, whose source runs otherwise as it is.

With them, records that change nothing do not conflict, just as prints do not.
"""

import os
import sys
import time
from types import SimpleNamespace
from typing import Any

from kit.engine.c.scheduler import need, scheduler, uses
from kit.engine.protocol.exchange import NO_DEADLINE, Feature
from kit.engine.python.access import lifetimes, notes, usage
from kit.engine.python.loading import sources
from kit.engine.python.shortcuts import threads
from kit.engine.python.stdlib import exits, process
from kit.engine.python.stdlib.locks import RLock
from kit.engine.python.stdlib.primitives import copy_of

_SECONDS = 1000
_STAMPS = ("created", "msecs", "relativeCreated", "asctime", "thread", "threadName")


class _NamedLock(RLock):
    def _shown_name(self) -> str:
        is_global = self is getattr(sys.modules["logging"], "_lock", None)
        name = "logging's module lock" if is_global else "a log handler's lock"
        return notes.note_name(None, self._model_key, name)


class _BriefLock(_NamedLock):
    """Counts as taken only if its holder comes to a scheduling point."""

    def _take(self, timeout: int) -> bool:
        if timeout != NO_DEADLINE:
            need(Feature.LOGGING)  # it could have found the lock held
        scheduler.take_briefly(self._prepared_key())
        return True

    def _drop(self) -> None:
        scheduler.release_briefly(self._prepared_key())


class _LevelCache(usage.Model):
    """Never hits, so no thread has to be the one that fills it."""

    def __init__(self) -> None:
        self._answers: dict[object, object] = {}

    def __getitem__(self, level: object) -> object:
        raise KeyError(level)

    def get(self, level: object) -> None:
        return None

    def __setitem__(self, level: object, answer: object) -> None:
        if self._answers.setdefault(level, answer) != answer:
            need(Feature.LOGGING)  # the real one would have been out of date

    def clear(self) -> None:
        self._answers.clear()


class _Stamp:
    """A record's time and thread are made up, unless the program looks at them."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, record: Any, kind: type) -> object:
        caller = sys._getframe(1)
        while caller.f_back and caller.f_code.co_filename.startswith(sources.MODELS):
            caller = caller.f_back
        if record is not None and caller.f_globals is not vars(sys.modules["logging"]):
            need(Feature.LOGGING)
        if record is None or self._name not in vars(record):
            raise AttributeError(self._name)
        return vars(record)[self._name]

    def __set__(self, record: object, value: object) -> None:
        vars(record)[self._name] = value


def adapt(logging: Any) -> None:
    lock = _NamedLock if uses(Feature.LOGGING) else _BriefLock
    logging._lock.__class__ = logging.lastResort.lock.__class__ = lock
    logging.threading = copy_of(logging.threading, RLock=lock)
    if uses(Feature.LOGGING):
        return
    lifetimes.harmless.append(logging.Handler)
    _make_up_stamps(logging)
    exits.unregister(logging.shutdown)
    exits.register(lambda: len(logging._handlerList) > 1 and logging.shutdown())  # one is its own
    set_up = logging.Logger.__init__

    def set_up_logger(logger: Any, *args: object, **kwargs: object) -> None:
        set_up(logger, *args, **kwargs)
        logger._cache = _LevelCache()

    logging.Logger.__init__ = set_up_logger
    logging.root._cache = _LevelCache()


def _make_up_stamps(logging: Any) -> None:
    def any_thread() -> object:
        return SimpleNamespace(name=threads.name_of_current())

    vars(logging.threading).update(get_ident=lambda: 1, current_thread=any_thread)
    logging.time = copy_of(time, time=lambda: float(_SECONDS), time_ns=lambda: _SECONDS * 10**9)
    logging._startTime = _SECONDS * (10**9 if isinstance(logging._startTime, int) else 1.0)
    logging.os = copy_of(os, getpid=process.own_id)
    for name in _STAMPS:
        setattr(logging.LogRecord, name, _Stamp(name))
    format_record = logging.Handler.format

    def format_for(handler: Any, record: object) -> object:
        """What goes to standard output cannot be read back."""
        form = getattr(handler.formatter, "_fmt", None) or ""
        is_kept = not isinstance(getattr(handler, "stream", None), usage.Model)
        if is_kept and any(name in form for name in _STAMPS):
            need(Feature.LOGGING)
        return format_record(handler, record)

    logging.Handler.format = format_for
