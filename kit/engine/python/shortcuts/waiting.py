"""Shortcuts for `threading`'s conditions, events and semaphores."""

import sys
from collections.abc import Callable
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.protocol.exchange import DO_NOT_WAIT, NO_DEADLINE, Feature
from kit.engine.python.access import calls, hooks, notes, sharing
from kit.engine.python.access.sharing import Site
from kit.engine.python.shortcuts.shortcut import Shortcut
from kit.engine.python.stdlib import locks
from kit.engine.python.stdlib.primitives import seconds_of, span, timeout_code


def RLock() -> locks.RLock:  # noqa: N802
    if not sharing.is_plain:
        sharing.interrupt_built_in(sys._getframe())  # the real function is written in Python
    return locks.RLock()


class Condition(Shortcut):
    SOURCE = Feature.CONDITION

    def __init__(self, lock: Any = None) -> None:
        self._lock = locks.RLock() if lock is None else lock
        if type(self._lock) not in (locks.Lock, locks.RLock):
            self._give_way()

    def _shown_name(self) -> str:
        name = super()._shown_name()
        notes.note_name(self._lock, self._lock._model_key, f"{name}'s lock")
        return name

    def acquire(self, *args: Any, **kwargs: Any) -> Any:
        if scheduler.keeps_journal:
            self._shown_name()
        return self._lock.acquire(*args, **kwargs)

    def release(self) -> None:
        self._lock.release()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    __enter__ = acquire

    def _begin_owned_step(self, verb: str) -> int:
        self._begin_step()
        lock = self._lock
        is_recursive = type(lock) is locks.RLock  # of a plain lock, any holder will do
        if not (lock._is_owned() if is_recursive else scheduler.is_locked(lock._model_key)):
            raise RuntimeError(f"cannot {verb} on un-acquired lock")
        return self._model_key

    def wait(self, timeout: float | None = None) -> bool:
        # Even a timeout of zero gives up the lock, so a signal may still come.
        code = NO_DEADLINE if timeout is None else span(seconds_of(timeout))
        lock, key = self._lock, self._begin_owned_step("wait")
        scheduler.join_queue(key)
        depth = lock._disown() if type(lock) is locks.RLock else 0
        scheduler.drop_lock(lock._model_key)
        is_woken = scheduler.await_signal(key, code)
        if depth:
            lock._acquire_restore(depth)
        else:
            lock.acquire()
        if not is_woken:
            scheduler.leave_queue(key)
        return bool(is_woken)

    def wait_for[T](self, predicate: Callable[[], T], timeout: float | None = None) -> T:
        predicate, has_waited = calls.callee(Site.PREDICATE, predicate), False
        while not hooks.test(Site.PREDICATE, result := predicate()):
            if has_waited:
                self._wait_again(timeout_code(timeout))
            if not (has_waited := self.wait(timeout)):
                return predicate()
        return result

    def notify(self, n: int = 1) -> None:
        key = self._begin_owned_step("notify")
        for number in range(min(n, 256)):
            if number:
                scheduler.point()
            if not scheduler.signal(key, False):
                break

    def notify_all(self) -> None:
        scheduler.signal(self._begin_owned_step("notify"), True)


class Event(Shortcut):
    SOURCE = Feature.EVENT

    def __init__(self) -> None:
        scheduler.create_counter(self._model_key, 0)

    def is_set(self) -> bool:
        self._begin_step()
        is_set = bool(scheduler.is_set(self._model_key))
        if scheduler.keeps_journal:
            notes.note("look", self._model_key, "set" if is_set else "not set")
        return is_set

    def set(self) -> None:
        scheduler.set_event(self._prepared_key(), True)

    def clear(self) -> None:
        scheduler.set_event(self._prepared_key(), False)

    def wait(self, timeout: float | None = None) -> bool:
        if (code := timeout_code(timeout)) == DO_NOT_WAIT:
            return self.is_set()
        return bool(scheduler.await_event(self._prepared_key(), code))


class Semaphore(Shortcut):
    SOURCE = Feature.SEMAPHORE
    _most_permits = 1 << 62

    def __init__(self, value: int = 1) -> None:
        if type(value) is not int or not 0 <= value <= self._most_permits:
            self._give_way()
        scheduler.create_counter(self._model_key, value)

    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        if not blocking and timeout is not None:
            self._give_way()
        code = timeout_code(timeout) if blocking else DO_NOT_WAIT
        return bool(scheduler.take_permit(self._prepared_key(), code))

    def release(self, n: int = 1) -> None:
        if type(n) is not int or n < 1:
            self._give_way()
        if not scheduler.give_permits(self._prepared_key(), n, self._most_permits):
            raise ValueError("Semaphore released too many times")

    __enter__ = acquire

    def __exit__(self, *exception: object) -> None:
        self.release()


class BoundedSemaphore(Semaphore):
    def __init__(self, value: int = 1) -> None:
        super().__init__(value)
        self._most_permits = value
