"""Stand-ins for `threading.Thread` and its relatives. Each is a real thread of the scheduler's."""

import ctypes
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any

from kit.runtime.exchange import name_hash
from kit.runtime.python import calls, sharing
from kit.runtime.python.failures import fail_with
from kit.runtime.python.locks import Event, timeout_code
from kit.runtime.scheduler import scheduler

_TARGET_SITE, _JOIN_SITE = 1, 2

_by_number: dict[int, "Thread"] = {}
_serials = count()


class Thread(sharing.Model):
    def __init__(
        self,
        group: None = None,
        target: Callable[..., object] | None = None,
        name: object = None,
        args: Iterable[object] = (),
        kwargs: Mapping[str, object] | None = None,
        *,
        daemon: bool | None = None,
    ) -> None:
        if group is not None:
            raise AssertionError("group argument must be None for now")
        function = getattr(getattr(target, "func", target), "__name__", type(self).__name__)
        self.__serial = next(_serials)
        self.name = (
            str(name) if name else f"Thread-{self.__serial}" + f" ({function})" * bool(target)
        )
        # A trace calls an unnamed thread after its function.
        self.__labels = (
            {} if name else {self.name: "thread" if function == "<lambda>" else function}
        )
        self.daemon: bool = current_thread().daemon if daemon is None else daemon
        self._target, self._args, self._kwargs = target, args, kwargs or {}
        self.__number: int | None = None

    def __hash__(self) -> int:
        return self.__serial

    def __repr__(self) -> str:
        return f"<Thread {self.name}>"

    def _adopt(self, number: int) -> "Thread":
        self.__number = number
        return _by_number.setdefault(number, self)

    def _look_up_number(self) -> int | None:
        sharing.access(_JOIN_SITE, sharing.whole(self, False))
        return self.__number

    @property
    def ident(self) -> int | None:
        number = self._look_up_number()
        return None if number is None else number + 1

    native_id = ident

    def getName(self) -> str:  # noqa: N802
        return self.name

    def setName(self, name: str) -> None:  # noqa: N802
        self.name = name

    def isDaemon(self) -> bool:  # noqa: N802
        return self.daemon

    def setDaemon(self, daemon: bool) -> None:  # noqa: N802
        self.daemon = daemon

    def start(self) -> None:
        if not hasattr(self, "_Thread__number"):
            raise RuntimeError("thread.__init__() not called")
        sharing.prepare()
        scheduler.point()
        sharing.touch(sharing.whole(self, True))
        if self.__number is not None:
            raise RuntimeError("threads can only be started once")
        name = self.__labels.get(self.name, str(self.name))
        label = " ".join(name.replace("#", " ").replace("\0", " ").split()) or "thread"
        encoded = label.encode(errors="replace")
        self._adopt(scheduler.spawn(_entry, name_hash(label), encoded, bool(self.daemon)))

    def run(self) -> None:
        try:
            if self._target is not None:
                calls.callee(_TARGET_SITE, self._target)(*self._args, **self._kwargs)
        finally:
            del self._target, self._args, self._kwargs

    def join(self, timeout: float | None = None) -> None:
        number = self._look_up_number()
        if number is None:
            raise RuntimeError("cannot join thread before it is started")
        if number == scheduler.current_thread():
            raise RuntimeError("cannot join current thread")
        scheduler.join(number, timeout_code(timeout))

    def is_alive(self) -> bool:
        sharing.prepare()
        scheduler.point()
        sharing.touch(sharing.whole(self, False))
        return self.__number is not None and not scheduler.has_ended(self.__number)


class Timer(Thread):
    def __init__(
        self,
        interval: float,
        function: Callable[..., object],
        args: Iterable[object] | None = None,
        kwargs: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(target=function, args=args or (), kwargs=kwargs)
        self.interval = interval
        self.finished = Event()

    def cancel(self) -> None:
        self.finished.set()

    def run(self) -> None:
        self.finished.wait(self.interval)
        if not self.finished.is_set():
            super().run()
        self.finished.set()


def current_thread() -> Thread:
    number = scheduler.current_thread()
    if number not in _by_number:  # the main thread, or one that C started
        return Thread(name="C thread" if number else "MainThread", daemon=number > 0)._adopt(number)
    return _by_number[number]


def main_thread() -> Thread:
    return _by_number[0]


def get_ident() -> int:
    return int(scheduler.current_thread()) + 1


def _run_current_thread(_: Any) -> None:
    try:
        scheduler.enter()
        current_thread().run()
        sharing.prepare()  # runs the finalizers that are due
    except SystemExit:
        pass
    except BaseException as error:
        fail_with(error)


# As a callback, the thread gets its Python state, and loses it, while it has the baton.
_entry = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(_run_current_thread)
