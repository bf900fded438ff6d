"""Stand-ins for `threading`'s locks, conditions, events and semaphores."""

import operator
from collections.abc import Callable
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.protocol.exchange import DO_NOT_WAIT, NO_DEADLINE
from kit.engine.python.access import calls, hooks, notes, sharing
from kit.engine.python.access.sharing import Site
from kit.engine.python.loading import sources
from kit.engine.python.stdlib.primitives import Primitive, seconds_of, span, timeout_code


def _lock_timeout(blocking: bool, timeout: float) -> int:
    if (seconds := seconds_of(timeout)) == -1:
        return NO_DEADLINE if blocking else DO_NOT_WAIT
    if not blocking:
        raise ValueError("can't specify a timeout for a non-blocking call")
    if seconds < 0:
        raise ValueError("timeout value must be a non-negative number")
    return timeout_code(seconds)


class _Mutex(Primitive):
    def __init__(self) -> None:
        pass

    def locked(self) -> bool:
        self._begin_step()
        return bool(scheduler.is_locked(self._model_key))


class Lock(_Mutex):
    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        code = NO_DEADLINE if blocking and timeout == -1 else _lock_timeout(blocking, timeout)
        return scheduler.take_lock(self._prepared_key(), code)  # type: ignore[no-any-return]

    def release(self) -> None:
        if not scheduler.release_lock(self._prepared_key()):
            raise RuntimeError("release unlocked lock")

    def __exit__(self, *exception: object) -> None:
        self.release()

    __enter__ = acquire_lock = acquire
    release_lock, locked_lock = release, _Mutex.locked

    def _at_fork_reinit(self) -> None:
        scheduler.drop_lock(self._model_key)

    def _is_owned(self) -> bool:
        """The caller has made a scheduling point. As in `threading`, any holder will do."""
        return bool(scheduler.is_locked(self._model_key))

    def _release_save(self) -> None:
        scheduler.drop_lock(self._model_key)

    def _acquire_restore(self, state: object) -> None:
        self.acquire()


class RLock(_Mutex):
    _holder: int | None = None
    _depth = 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        code = _lock_timeout(blocking, timeout)
        if not self._is_owned():
            if not self._take(code):
                return False
            self._holder = scheduler.current_thread()
        self._depth += 1
        return True

    def release(self) -> None:
        if sources.finalizers_matter:
            sharing.prepare()  # one that is due may take this lock again
        if not self._is_owned():
            raise RuntimeError("cannot release un-acquired lock")
        self._depth -= 1
        if not self._depth:
            self._holder = None
            self._drop()

    def __exit__(self, *exception: object) -> None:
        self.release()

    __enter__ = acquire

    def _take(self, timeout: int) -> bool:
        return bool(scheduler.take_lock(self._prepared_key(), timeout))

    def _drop(self) -> None:
        scheduler.release_lock(self._prepared_key())

    def _at_fork_reinit(self) -> None:
        self._release_save()

    def _is_owned(self) -> bool:
        return bool(self._holder == scheduler.current_thread())

    def _recursion_count(self) -> int:
        return self._depth if self._is_owned() else 0

    def _release_save(self) -> int:
        depth, self._depth, self._holder = self._depth, 0, None
        scheduler.drop_lock(self._model_key)
        return depth

    def _acquire_restore(self, depth: int) -> None:
        self.acquire()
        self._depth = depth


class Condition(Primitive):
    HIDDEN = frozenset({"_waiters"})

    def __init__(self, lock: Any = None) -> None:
        self._lock = RLock() if lock is None else lock

    def _shown_name(self) -> str:
        name = super()._shown_name()
        if isinstance(self._lock, Primitive):
            notes.note_name(self._lock, self._lock._model_key, f"{name}'s lock")
        return name

    def acquire(self, *args: Any, **kwargs: Any) -> Any:
        if scheduler.keeps_journal:
            self._shown_name()
        return self._lock.acquire(*args, **kwargs)

    def release(self) -> None:
        self._lock.release()

    def locked(self) -> Any:
        return self._lock.locked()

    def __enter__(self) -> Any:
        if scheduler.keeps_journal:
            self._shown_name()
        return self._lock.__enter__()

    def __exit__(self, *exception: object) -> Any:
        return self._lock.__exit__(*exception)

    def _at_fork_reinit(self) -> None:
        self._lock._at_fork_reinit()

    def _is_owned(self) -> bool:
        if hasattr(self._lock, "_is_owned"):
            return bool(self._lock._is_owned())
        if is_free := self._lock.acquire(False):
            self._lock.release()
        return not is_free

    def _begin_owned_step(self, verb: str) -> int:
        is_modelled = isinstance(self._lock, _Mutex)
        is_owned = is_modelled or self._is_owned()  # asking any other lock takes steps of its own
        self._begin_step()
        if not is_owned or (is_modelled and not self._lock._is_owned()):
            raise RuntimeError(f"cannot {verb} on un-acquired lock")
        return self._model_key

    def wait(self, timeout: float | None = None) -> bool:
        # Even a timeout of zero gives up the lock, so a signal may still come.
        code = NO_DEADLINE if timeout is None else span(seconds_of(timeout))
        lock, key = self._lock, self._begin_owned_step("wait")
        scheduler.join_queue(key)
        state: Any = lock._release_save() if hasattr(lock, "_release_save") else lock.release()
        is_woken = scheduler.await_signal(key, code)
        if hasattr(lock, "_acquire_restore"):
            lock._acquire_restore(state)
        else:
            lock.acquire()
        return bool(is_woken)

    def wait_for[T](self, predicate: Callable[[], T], timeout: float | None = None) -> T:
        predicate = calls.callee(Site.PREDICATE, predicate)
        while not hooks.test(Site.PREDICATE, result := predicate()):
            if not self.wait(timeout):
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

    notifyAll = notify_all  # noqa: N815


class Event(Primitive):
    HIDDEN = frozenset({"_flag", "_cond"})

    def __init__(self) -> None:
        scheduler.create_counter(self._model_key, 0)

    def is_set(self) -> bool:
        self._begin_step()
        is_set = bool(scheduler.is_set(self._model_key))
        if scheduler.keeps_journal:
            notes.note("look", self._model_key, "set" if is_set else "not set")
        return is_set

    isSet = is_set  # noqa: N815

    def set(self) -> None:
        scheduler.set_event(self._prepared_key(), True)

    def clear(self) -> None:
        scheduler.set_event(self._prepared_key(), False)

    def wait(self, timeout: float | None = None) -> bool:
        if (code := timeout_code(timeout)) == DO_NOT_WAIT:
            return Event.is_set(self)
        return bool(scheduler.await_event(self._prepared_key(), code))


class Semaphore(Primitive):
    HIDDEN = frozenset({"_value", "_initial_value", "_cond"})
    _most_permits = 1 << 62

    def __init__(self, value: int = 1) -> None:
        if value < 0:
            raise ValueError("semaphore initial value must be >= 0")
        scheduler.create_counter(self._model_key, operator.index(value))

    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        if not blocking and timeout is not None:
            raise ValueError("can't specify timeout for non-blocking acquire")
        code = timeout_code(timeout) if blocking else DO_NOT_WAIT
        return bool(scheduler.take_permit(self._prepared_key(), code))

    def release(self, n: int = 1) -> None:
        if n < 1:
            raise ValueError("n must be one or more")
        if not scheduler.give_permits(self._prepared_key(), n, self._most_permits):
            raise ValueError("Semaphore released too many times")

    __enter__ = acquire

    def __exit__(self, *exception: object) -> None:
        self.release()


class BoundedSemaphore(Semaphore):
    def __init__(self, value: int = 1) -> None:
        super().__init__(value)
        self._most_permits = value
