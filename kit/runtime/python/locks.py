"""Stand-ins for `threading`'s locks, conditions, events and semaphores."""

from collections.abc import Callable
from typing import Any

from kit.runtime.python import notes, sharing
from kit.runtime.scheduler import DO_NOT_WAIT, NO_DEADLINE, nanoseconds, scheduler

_everlasting: list[object] = []  # the scheduler knows each of these by its id


def timeout_code(timeout: float | None) -> int:
    return NO_DEADLINE if timeout is None else nanoseconds(max(timeout, 0))


class _Gate(sharing.Model):
    def __init__(self) -> None:
        self._serial = len(_everlasting)
        _everlasting.append(self)

    def __hash__(self) -> int:
        return self._serial  # an address would order a set differently in a replay

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def _key(self) -> int:
        sharing.prepare()
        notes.note_name(self, type(self).__name__.lower())
        return id(self)


class _Acquirable(_Gate):
    def acquire(self) -> bool:
        raise NotImplementedError

    def release(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, *exception: object) -> None:
        self.release()


class Lock(_Acquirable):
    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if not blocking and timeout != -1:
            raise ValueError("can't specify a timeout for a non-blocking call")
        if timeout < 0 and timeout != -1:
            raise ValueError("timeout value must be a non-negative number")
        code = timeout_code(None if timeout == -1 else timeout) if blocking else DO_NOT_WAIT
        return bool(scheduler.take_lock(self._key(), code))

    def release(self) -> None:
        key = self._key()
        scheduler.point()
        if not scheduler.drop_lock(key):
            raise RuntimeError("release unlocked lock")
        scheduler.park_if_spinning()

    def locked(self) -> bool:
        key = self._key()
        scheduler.point()
        return bool(scheduler.is_locked(key))

    def _at_fork_reinit(self) -> None:
        scheduler.drop_lock(id(self))

    def _is_owned(self) -> bool:
        """The caller has made a scheduling point. As in `threading`, any holder will do."""
        return bool(scheduler.is_locked(id(self)))

    def _give_up(self) -> int:
        scheduler.drop_lock(id(self))
        return 0

    def _take_back(self, depth: int) -> None:
        self.acquire()


class RLock(Lock):
    _owner: int | None = None
    _depth = 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if not self._is_owned():
            if not super().acquire(blocking, timeout):
                return False
            self._owner = scheduler.current_thread()
        self._depth += 1
        return True

    def release(self) -> None:
        if not self._is_owned():
            raise RuntimeError("cannot release un-acquired lock")
        self._depth -= 1
        if not self._depth:
            self._owner = None
            super().release()

    def _at_fork_reinit(self) -> None:
        self._give_up()

    def _is_owned(self) -> bool:
        return bool(self._owner == scheduler.current_thread())

    def _give_up(self) -> int:
        depth, self._depth, self._owner = self._depth, 0, None
        super()._give_up()
        return depth

    def _take_back(self, depth: int) -> None:
        self.acquire()
        self._depth = depth


class Condition(_Acquirable):
    def __init__(self, lock: Lock | None = None) -> None:
        super().__init__()
        self._lock = RLock() if lock is None else lock

    def _key(self) -> int:
        sharing.prepare()
        name = notes.note_name(self, "condition")
        notes.note_name(self._lock, f"{name}'s lock")
        return id(self)

    def acquire(self, *args: Any, **kwargs: Any) -> bool:
        self._key()
        return self._lock.acquire(*args, **kwargs)

    def release(self) -> None:
        self._lock.release()

    def _begin(self, verb: str) -> int:
        key = self._key()
        scheduler.point()
        if not self._lock._is_owned():
            raise RuntimeError(f"cannot {verb} on un-acquired lock")
        return key

    def wait(self, timeout: float | None = None) -> bool:
        key = self._begin("wait")
        scheduler.join_queue(key)
        depth = self._lock._give_up()
        is_woken = scheduler.await_signal(key, timeout_code(timeout))
        self._lock._take_back(depth)
        return bool(is_woken)

    def wait_for[T](self, predicate: Callable[[], T], timeout: float | None = None) -> T:
        while not (result := predicate()):
            if not self.wait(timeout):
                return predicate()
        return result

    def notify(self, n: int = 1) -> None:
        key = self._begin("notify")
        for number in range(min(n, 256)):
            if number:
                scheduler.point()
            if not scheduler.signal(key, False):
                break

    def notify_all(self) -> None:
        scheduler.signal(self._begin("notify"), True)

    notifyAll = notify_all  # noqa: N815


class Event(_Gate):
    def __init__(self) -> None:
        super().__init__()
        scheduler.create_counter(id(self), 0)

    def is_set(self) -> bool:
        key = self._key()
        scheduler.point()
        is_set = bool(scheduler.is_set(key))
        if scheduler.keeps_journal:
            notes.note("look", key, "set" if is_set else "not set")
        return is_set

    isSet = is_set  # noqa: N815

    def set(self) -> None:
        scheduler.set_event(self._key(), True)

    def clear(self) -> None:
        scheduler.set_event(self._key(), False)

    def wait(self, timeout: float | None = None) -> bool:
        return bool(scheduler.await_event(self._key(), timeout_code(timeout)))


class Semaphore(_Acquirable):
    def __init__(self, value: int = 1) -> None:
        if value < 0:
            raise ValueError("semaphore initial value must be >= 0")
        super().__init__()
        self._limit = 1 << 62
        scheduler.create_counter(id(self), value)

    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        if not blocking and timeout is not None:
            raise ValueError("can't specify timeout for non-blocking acquire")
        code = timeout_code(timeout) if blocking else DO_NOT_WAIT
        return bool(scheduler.take_permit(self._key(), code))

    def release(self, n: int = 1) -> None:
        if n < 1:
            raise ValueError("n must be one or more")
        if not scheduler.give_permits(self._key(), n, self._limit):
            raise ValueError("Semaphore released too many times")


class BoundedSemaphore(Semaphore):
    def __init__(self, value: int = 1) -> None:
        super().__init__(value)
        self._limit = value
