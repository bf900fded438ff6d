"""Stand-ins for `threading.Thread` and its relatives. Each is a real thread of the scheduler's."""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.protocol.exchange import DO_NOT_WAIT, NO_DEADLINE, name_hash
from kit.engine.protocol.fields import CHANGES, IS_TOUCH, STATE, WRITES
from kit.engine.python.access import calls, places, sharing, usage
from kit.engine.python.access.failures import fail_with
from kit.engine.python.access.sharing import Site
from kit.engine.python.stdlib.locks import Event
from kit.engine.python.stdlib.primitives import Primitive, begin_step, timeout_code

_MAIN_CODE_ENDED = 0  # a latch

_by_number: dict[int, "Thread"] = {}
_main_number = 0
_serials = count(1)


class Thread(Primitive):
    HIDDEN = frozenset({"_started", "_is_stopped", "_tstate_lock", "_stop", "_delete", "_ident"})

    __number: int | None = None
    __label: str | None = None  # a trace calls an unnamed thread after its function
    __context: Any = None
    _is_left_behind = False  # by a fork

    def __init__(
        self,
        group: None = None,
        target: Callable[..., object] | None = None,
        name: object = None,
        args: Iterable[object] = (),
        kwargs: Mapping[str, object] | None = None,
        *,
        daemon: bool | None = None,
        context: Any = None,
    ) -> None:
        if group is not None:
            raise AssertionError("group argument must be None for now")
        if name:
            self._name = str(name)
        else:
            function = getattr(target, "__name__", None)
            self._name = f"Thread-{next(_serials)}" + (f" ({function})" if function else "")
            if not function:
                function = getattr(getattr(target, "func", 0), "__name__", type(self).__name__)
            self.__label = "thread" if function == "<lambda>" else function
        self._daemonic: bool = current_thread()._daemonic if daemon is None else daemon
        self._target, self._args, self._kwargs = target, args, kwargs or {}
        self.__context = context

    def __repr__(self) -> str:
        return f"<Thread {self._name}>"

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: object) -> None:
        self._name, self.__label = str(name), None

    @property
    def daemon(self) -> bool:
        return self._daemonic

    @daemon.setter
    def daemon(self, daemon: bool) -> None:
        if "_daemonic" not in vars(self):
            raise RuntimeError("Thread.__init__() not called")
        if self._look_up_number() is not None:
            raise RuntimeError("cannot set daemon status of active thread")
        self._daemonic = daemon

    @property
    def ident(self) -> int | None:
        number = self._look_up_number()
        return None if number is None else number + 1

    native_id = ident

    def getName(self) -> Any:  # noqa: N802
        return places.Attribute(Site.THREAD, self, "name").load()

    def setName(self, name: str) -> None:  # noqa: N802
        places.Attribute(Site.THREAD, self, "name").store(name)

    def isDaemon(self) -> bool:  # noqa: N802
        return self.daemon

    def setDaemon(self, daemon: bool) -> None:  # noqa: N802
        self.daemon = daemon

    def start(self) -> None:
        if not hasattr(self, "_daemonic"):
            raise RuntimeError("thread.__init__() not called")
        begin_step()
        self._launch(self.__label or self._name)

    def run(self) -> None:
        try:
            if self._target is not None:
                target = calls.callee(Site.TARGET, self._target)
                if type(self._args) is not tuple or self._kwargs:
                    sharing.access_surveyed(
                        Site.TARGET,
                        lambda: usage.surface(self._args) + usage.surface(self._kwargs),
                    )
                target(*self._args, **self._kwargs)
        finally:
            del self._target, self._args, self._kwargs

    def join(self, timeout: float | None = None) -> None:
        number = self._look_up_number()
        if number is None:
            raise RuntimeError("cannot join thread before it is started")
        if number == scheduler.current_thread():
            raise RuntimeError("cannot join current thread")
        code = NO_DEADLINE if timeout is None else timeout_code(timeout)
        if self._is_left_behind or code == DO_NOT_WAIT:
            return
        if number:
            scheduler.join(number, code)
        else:
            self._await_latch(_MAIN_CODE_ENDED, code)

    def is_alive(self) -> bool:
        begin_step()
        sharing.touch(usage.state(self, False))
        if self.__number is None or self._is_left_behind:
            return False
        if self.__number:
            return not scheduler.has_ended(self.__number)
        return not self._is_open(_MAIN_CODE_ENDED)

    def _usual_name(self) -> str:
        return "the main thread"  # no other has a latch

    def _launch(self, label: str) -> None:
        """Part of the caller's step."""
        scheduler.use(0, self, STATE, 1, WRITES | CHANGES | IS_TOUCH)
        if self.__number is not None:
            raise RuntimeError("threads can only be started once")
        if not label.isidentifier():
            label = " ".join(label.replace("#", " ").replace("\0", " ").split()) or "thread"
        encoded = label.encode(errors="replace")
        self._adopt(scheduler.spawn(_entry, name_hash(label), encoded, bool(self._daemonic)))

    def _adopt(self, number: int) -> "Thread":
        self.__number = number
        return _by_number.setdefault(number, self)

    def _look_up_number(self) -> int | None:
        sharing.read(Site.THREAD, self, STATE)
        return self.__number

    def _run_to_the_end(self) -> None:
        try:
            if self.__context is None:
                self.run()
            else:
                self.__context.run(self.run)
        except BaseException as error:
            hook = places.Attribute(Site.THREAD, sys.modules["threading"], "excepthook").load()
            if isinstance(error, AssertionError):
                hook = excepthook  # no hook may hide a failed check
            details = threading.ExceptHookArgs((type(error), error, error.__traceback__, self))
            calls.callee(Site.TARGET, hook)(details)


class Timer(Thread):
    def __init__(
        self,
        interval: float,
        function: Callable[..., object],
        args: Iterable[object] | None = None,
        kwargs: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(target=function)
        self.interval, self.function = interval, function
        self.args = [] if args is None else args
        self.kwargs = {} if kwargs is None else kwargs
        self.finished = Event()

    def cancel(self) -> None:
        self.finished.set()

    def run(self) -> None:
        self.finished.wait(self._current("interval"))
        if not self.finished.is_set():
            self._target, self._args, self._kwargs = map(
                self._current, ("function", "args", "kwargs")
            )
            super().run()
        self.finished.set()

    def _current(self, name: str) -> Any:
        return places.Attribute(Site.THREAD, self, name).load()


def excepthook(details: Any, /) -> None:
    if not isinstance(details.exc_value, SystemExit):
        fail_with(details.exc_value)


def current_thread() -> Thread:
    number = scheduler.current_thread()
    if number not in _by_number:  # the main thread, or one that C started
        return Thread(name="C thread" if number else "MainThread", daemon=number > 0)._adopt(number)
    return _by_number[number]


def main_thread() -> Thread:
    return _by_number[_main_number]


def get_ident() -> int:
    return int(scheduler.current_thread()) + 1


def living() -> list[Thread]:
    """Stands in for `threading.enumerate`, which lists the main thread to the very end."""
    sharing.prepare()
    scheduler.count_threads()
    return [
        thread
        for number, thread in list(_by_number.items())
        if not thread._is_left_behind
        and not isinstance(thread, _Bare)
        and (number == _main_number or not scheduler.has_ended(number))
    ]


def active_count() -> int:
    return len(living())


class _Bare(Thread):
    """A thread of `_thread`'s, of which `threading` knows nothing."""


def start_new_thread(
    function: Callable[..., object], args: tuple[object, ...], kwargs: Any = None, /
) -> int | None:
    if not callable(function):
        raise TypeError("first arg must be callable")
    if not isinstance(args, tuple):
        raise TypeError("2nd arg must be a tuple")
    thread = _Bare(target=function, args=args, kwargs=kwargs, daemon=True)
    thread.start()
    return thread.ident


def announce_end_of_main() -> None:
    if not _main_number:
        begin_step()
        _by_number[0]._open_latch(_MAIN_CODE_ENDED)


def forget_others() -> None:
    """In a forked child, whose one thread is now the main one."""
    global _main_number
    survivor = current_thread()
    _main_number = scheduler.current_thread()
    for thread in _by_number.values():
        thread._is_left_behind = thread is not survivor


def _run_current_thread(_: Any) -> None:
    try:
        scheduler.enter()
        current_thread()._run_to_the_end()
        places.drop_thread_locals()
        sharing.prepare()  # runs the finalizers that are due
    except SystemExit:
        pass
    except BaseException as error:
        fail_with(error)


# As a callback, the thread gets its Python state, and loses it, while it has the baton.
_entry = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(_run_current_thread)
