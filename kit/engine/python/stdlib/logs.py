"""Runs `logging` itself, on modelled locks and with a clock that stands still."""

import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.protocol.exchange import NO_DEADLINE
from kit.engine.python.access import libraries, notes, sharing, usage, vocabulary
from kit.engine.python.access.usage import Use
from kit.engine.python.stdlib import process
from kit.engine.python.stdlib.locks import RLock

_ONLY_READ_SETTINGS = frozenset(
    {"debug", "info", "warning", "warn", "error", "exception", "critical", "fatal", "log"}
    | {"isEnabledFor", "getEffectiveLevel", "hasHandlers", "getLogger", "getChild", "getLevelName"}
)
_SEE_A_HELD_LOCK = frozenset({"fork", "acquire"})
_SECONDS = 1000


class _BriefLock(RLock):
    """Counts as taken only once its holder does something else that threads share.

    Most records are written with nothing of the kind in between, and their order is then no more
    worth trying than that of two prints.
    """

    def _take(self, timeout: int) -> bool:
        if timeout != NO_DEADLINE or not vocabulary.lacks(_SEE_A_HELD_LOCK):
            return super()._take(timeout)
        scheduler.await_free(self._prepared_key())
        sharing.before_next_step(self._seize)
        return True

    def _seize(self) -> None:
        scheduler.seize(self._model_key)

    def _drop(self) -> None:
        if not sharing.call_off(self._seize):
            super()._drop()

    def _shown_name(self) -> str:
        is_global = self is getattr(sys.modules["logging"], "_lock", None)
        name = "logging's module lock" if is_global else "a log handler's lock"
        return notes.note_name(self, self._model_key, name)


def adapt(logging: Any) -> None:
    logging.threading = libraries.copy_of(logging.threading, RLock=_BriefLock)
    logging._lock.__class__ = _BriefLock
    logging.lastResort.lock.__class__ = _BriefLock
    logging.time = libraries.copy_of(
        time, time=lambda: float(_SECONDS), time_ns=lambda: _SECONDS * 10**9
    )
    logging._startTime = _SECONDS * (10**9 if isinstance(logging._startTime, int) else 1.0)
    logging.Formatter.converter = time.gmtime
    logging.os = libraries.copy_of(os, getpid=process.own_id)
    logging.FileHandler._open = lambda handler: not_modelled("a log file")
    libraries.surveys["logging"] = _survey


def _survey(function: Any, receiver: Any) -> Any:
    """What a call into `logging` uses, besides its arguments."""
    logging = sys.modules["logging"]
    name = getattr(function, "__name__", "")
    logger = logging.root if receiver is None else receiver
    while isinstance(logger, logging.LoggerAdapter):
        logger = logger.logger
    sets_up = receiver is None and not logging.root.handlers and not name.startswith("get")
    if name in _ONLY_READ_SETTINGS and isinstance(logger, logging.Logger) and not sets_up:
        return lambda: list(_uses_of_a_record(logging, logger))
    return partial(usage.reachable, [logger], True)


def _uses_of_a_record(logging: Any, logger: Any) -> Iterator[Use]:
    yield usage.whole(logging.root.manager, False)
    while logger:
        yield from (usage.whole(x, False) for x in (logger, logger.handlers, logger.filters))
        for handler in logger.handlers:
            stream = getattr(handler, "stream", None)
            if isinstance(stream, usage.Model) or type(handler) is logging.NullHandler:
                parts = (handler, handler.filters, handler.formatter or handler)
                yield from (usage.whole(part, False) for part in parts)
            else:
                yield from usage.reachable([handler], _keeps_records(handler))
        logger = logger.parent


def _keeps_records(handler: Any) -> bool:
    """Whether library code may change the handler, or what it writes to."""
    return hasattr(handler, "stream") or hasattr(handler, "buffer")
