"""Shortcuts for `Future`, `wait` and `as_completed`."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import _base
from types import GenericAlias
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.protocol.exchange import DO_NOT_WAIT, NO_DEADLINE, Feature
from kit.engine.python.access import calls, hooks, notes, sharing, usage
from kit.engine.python.access.failures import fail_with
from kit.engine.python.access.sharing import Site
from kit.engine.python.shortcuts.shortcut import Shortcut
from kit.engine.python.stdlib import clock
from kit.engine.python.stdlib.primitives import (
    begin_step,
    choose,
    seconds_of,
    span,
    subject,
    timeout_code,
)
from kit.engine.python.stdlib.simple_queue import FILLED, LATCHES_PER_ITEM, Channel

_CLAIM, _LISTENERS = range(2)  # cells
# Latches. A cancelled future is done at once, but settled only when a worker has come to it.
_DONE, _SETTLED = range(2)
_NEXT = subject("the next of {}")

failed_checks: dict[object, AssertionError] = {}
"""Those that no one has asked a future for."""


class Future(Shortcut):
    SOURCE = Feature.FUTURES
    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self) -> None:
        self._is_claimed = self._is_cancelled = False
        self._result: Any = None
        self._exception: BaseException | None = None
        self._callbacks: list[Callable[[Future], object]] = []
        self._watchers: list[_Watcher] = []
        self._task_name = ""
        self._runner: int | None = None  # once it is certain which thread that is

    def cancel(self) -> bool:
        self._begin_step()
        self._read_cell(_CLAIM)
        if not self._is_claimed:
            self._write_cell(_CLAIM)
            self._is_claimed = self._is_cancelled = True
            self._show_result("cancel", True)
            self._complete()
            return True
        return self._show_result("cancel", self._is_cancelled)

    def cancelled(self) -> bool:
        self._begin_step()
        self._read_cell(_CLAIM)
        return self._show_result("cancelled", self._is_cancelled)

    def running(self) -> bool:
        self._begin_step()
        self._read_cell(_CLAIM)
        return self._show_result("running", self._is_claimed and not self._is_open(_DONE))

    def done(self) -> bool:
        self._begin_step()
        return self._show_result("done", self._is_open(_DONE))

    def add_done_callback(self, fn: Callable[["Future"], object]) -> None:
        self._begin_step()
        if self._is_open(_DONE):
            self._call_back(fn)
        else:
            self._write_cell(_LISTENERS)
            self._callbacks.append(fn)

    def result(self, timeout: float | None = None) -> Any:
        try:
            if error := Future.exception(self, timeout):
                raise error
            return self._show_result("result", self._result)
        finally:
            error = None
            del self  # or the exception and this frame would keep each other alive

    def exception(self, timeout: float | None = None) -> BaseException | None:
        if (code := timeout_code(timeout)) == DO_NOT_WAIT:
            self._begin_step()
        if scheduler.keeps_journal and self._runner is not None:
            notes.note("runner", self._model_key, self._runner)
        if not self._await_latch(_DONE, code):
            raise TimeoutError
        if self._is_cancelled:
            raise _base.CancelledError
        failed_checks.pop(self, None)
        return self._exception

    def set_running_or_notify_cancel(self) -> bool:
        self._begin_step()
        return self._start()

    def set_result(self, result: object) -> None:
        self._finish(result, None)

    def set_exception(self, exception: BaseException | None) -> None:
        if isinstance(exception, AssertionError):
            failed_checks[self] = exception
        self._finish(None, exception)

    def _usual_name(self) -> str:
        return f"{self._task_name}'s future" if self._task_name else "future"

    def _start(self) -> bool:
        self._write_cell(_CLAIM)
        if self._is_cancelled and not self._is_open(_SETTLED):
            self._settle()
            return False
        if self._is_claimed:
            self._give_way()
        self._is_claimed, self._runner = True, scheduler.current_thread()
        if scheduler.keeps_journal:
            notes.note("runner", self._model_key, self._runner)
        return True

    def _finish(self, result: object, exception: BaseException | None) -> None:
        self._begin_step()
        if self._is_open(_DONE):
            self._give_way()
        if not self._is_claimed:
            self._write_cell(_CLAIM)
        self._is_claimed, self._result, self._exception = True, result, exception
        if self._task_name and scheduler.keeps_journal:
            raised = "the exception " * (exception is not None)
            notes.note("return", self._task_name, raised + notes.describe(exception or result))
        elif exception:
            self._show_call("set_exception", exception)
        else:
            self._show_call("set_result", result)
        self._settle()
        self._complete()

    def _settle(self) -> None:
        self._open_latch(_SETTLED)
        self._read_cell(_LISTENERS)
        for watcher in self._watchers:
            watcher._deposit(self)

    def _complete(self) -> None:
        self._open_latch(_DONE)
        self._read_cell(_LISTENERS)
        for callback in self._callbacks:
            self._call_back(callback)

    def _call_back(self, callback: Callable[["Future"], object]) -> None:
        try:
            calls.callee(Site.TARGET, callback)(self)
        except Exception as error:
            fail_with(error)


class _Watcher(Channel):
    """Queues the futures that settle from now on."""

    def __init__(self, futures: list[Future]) -> None:
        super().__init__()
        self._begin_step()
        self.settled = _settled_among(futures)
        for future in futures:
            if future not in self.settled:
                future._write_cell(_LISTENERS)
                future._watchers.append(self)

    def _usual_name(self) -> str:
        return "the futures"

    def await_news(self, number: int, deadline: "Deadline") -> Future | None:
        has_come = self._await_latch(number * LATCHES_PER_ITEM + FILLED, _code_of(deadline), _NEXT)
        return self._items.pop(number) if has_come else None


def _settled_among(futures: list[Future]) -> list[Future]:
    return [future for future in futures if future._is_open(_SETTLED)]


def _distinct(futures: Iterable[Future]) -> list[Any]:
    distinct = list(dict.fromkeys(hooks.iterate(Site.FUTURES, futures, shows_order=False)))
    if not all(isinstance(future, Future) for future in distinct):
        Future._give_way()
    return distinct


class Deadline:
    """One for several waits."""

    def __init__(self, timeout: float | None) -> None:
        self._end = None if timeout is None else start_of_deadline() + seconds_of(timeout)

    def left(self) -> float | None:
        return None if self._end is None else self._end - clock.seconds(is_for_timeout=True)


def start_of_deadline() -> float:
    scheduler.keep_deadline()
    return clock.seconds(is_for_timeout=True)


def wait(
    fs: Iterable[Future], timeout: float | None = None, return_when: str = _base.ALL_COMPLETED
) -> Any:
    futures, deadline = _distinct(fs), Deadline(timeout)
    if return_when not in (_base.ALL_COMPLETED, _base.FIRST_COMPLETED, _base.FIRST_EXCEPTION):
        Future._give_way()
    if timeout_code(timeout) == DO_NOT_WAIT or not futures:
        pass
    elif return_when == _base.ALL_COMPLETED:
        all(future._await_latch(_SETTLED, _code_of(deadline)) for future in futures)
    else:
        _await_first(futures, deadline, only_failure=return_when == _base.FIRST_EXCEPTION)
    begin_step()
    done: set[Any] = set(_settled_among(futures))
    return _base.DoneAndNotDoneFutures(done, set(futures) - done)


def _code_of(deadline: Deadline) -> int:
    left = deadline.left()
    return NO_DEADLINE if left is None else span(left)


def _await_first(futures: list[Future], deadline: Deadline, *, only_failure: bool) -> None:
    def ends_wait(future: Future) -> bool:
        return not only_failure or future._exception is not None

    watcher = _Watcher(futures)
    if not any(map(ends_wait, watcher.settled)):
        for number in range(len(futures) - len(watcher.settled)):
            if not (future := watcher.await_news(number, deadline)) or ends_wait(future):
                break


def as_completed(fs: Iterable[Future], timeout: float | None = None) -> Iterator[Future]:
    deadline, futures = Deadline(timeout), _distinct(fs)
    watcher = _Watcher(futures)
    total, pending = len(futures), len(futures) - len(watcher.settled)
    del fs, futures
    while watcher.settled:  # the real one takes these from a set, in the order of their addresses
        sharing.access(Site.FUTURES, usage.state(watcher, True))  # threads may share an iterator
        yield watcher.settled.pop(choose(len(watcher.settled)))
    for number in range(pending):
        sharing.access(Site.FUTURES, usage.state(watcher, True))
        if not (future := watcher.await_news(number, deadline)):
            raise TimeoutError(f"{pending - number} (of {total}) futures unfinished")
        yield future


def results_of(futures: deque[Future], deadline: Deadline) -> Iterator[Any]:
    """What `map` returns. Dropping it cancels the tasks that have not begun."""
    try:
        while futures:
            sharing.access(Site.FUTURES, usage.whole(futures, True))  # threads may share it
            futures[0].exception(deadline.left())
            yield futures.popleft().result()
    finally:
        for future in reversed(futures):
            future.cancel()
