"""The shortcut for `threading.Thread`, and the adapter that puts each shortcut in that module."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import count
from typing import Any

from kit.engine.c.scheduler import need, scheduler, uses
from kit.engine.protocol.exchange import DO_NOT_WAIT, NO_DEADLINE, Feature
from kit.engine.protocol.fields import CHANGES, IS_TOUCH, STATE, WRITES, offset_of
from kit.engine.python.access import calls, identity, lifetimes, places, sharing, usage
from kit.engine.python.access.failures import fail_with
from kit.engine.python.access.sharing import Site
from kit.engine.python.shortcuts import waiting
from kit.engine.python.shortcuts.barriers import Barrier
from kit.engine.python.shortcuts.shortcut import Shortcut, hash_by_age
from kit.engine.python.stdlib import exits, process, threads
from kit.engine.python.stdlib.primitives import begin_step, do_nothing_in, timeout_code

_MAIN_CODE_ENDED = 0  # a latch
_SHARED = ("_target", "_args", "_kwargs", "_name", "_daemonic")
_ONLY_IN_SOURCE = ("_MainThread", "_DummyThread", "_main_thread", "_active", "_limbo")

_by_number: dict[int, "Thread"] = {}
_main_number = 0
_is_exiting = False
_ENDS_RACE = sys.version_info < (3, 13)  # two threads that find one ended can trip over each other
_serials = count(1)


class Thread(Shortcut):
    SOURCE = Feature.THREAD
    OVERRIDABLE = frozenset({"run", "start", "join", "is_alive", "name", "__hash__", *_SHARED})

    __number: int | None = None
    __label: str | None = None
    __first_asker: tuple[int, int] | None = None  # a thread, and its time
    __has_ended = __was_missed = False  # for all to see, and by `enumerate`
    _is_left_behind = False  # by a fork
    _is_quick_worker = False  # the real pool may have fewer threads, and end them sooner

    def __init__(
        self,
        group: None = None,
        target: Callable[..., object] | None = None,
        name: object = None,
        args: Iterable[object] = (),
        kwargs: Mapping[str, object] | None = None,
        *,
        daemon: bool | None = None,
        **newer: Any,
    ) -> None:
        self.__context = newer.pop("context", None) if sys.version_info >= (3, 14) else None
        if group is not None or newer:
            self._give_way()
        if name:
            self._name = str(name)
        else:
            function = getattr(target, "__name__", None)
            self._name = f"Thread-{next(_serials)}" + (f" ({function})" if function else "")
            self.__label = threads.label_of(self, target)
        self._daemonic: bool = _current()._daemonic if daemon is None else daemon
        self._target, self._args, self._kwargs = target, args, {} if kwargs is None else kwargs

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
        if "_daemonic" not in vars(self) or self._look_up_number() is not None:
            self._give_way()
        self._daemonic = daemon

    @property
    def ident(self) -> int | None:
        number = self._look_up_number()
        return None if number is None else threads.ident_of(number)

    @property
    def native_id(self) -> int | None:
        number = self._look_up_number()
        return None if number is None else process.own_id() + number

    def start(self) -> None:
        threading = sys.modules["threading"]
        if "_daemonic" not in vars(self) or threading._trace_hook or threading._profile_hook:
            self._give_way()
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
        if not number:
            need(Feature.MAIN_END)
            if self._await_latch(_MAIN_CODE_ENDED, code):
                self.__see_end()
        elif scheduler.join(number, code):
            self.__see_end()

    def is_alive(self) -> bool:
        begin_step()
        sharing.touch(usage.state(self, False))
        if self.__number is None or self._is_left_behind:
            return False
        if not self.__number:
            need(Feature.MAIN_END)
            if has_ended := self._is_open(_MAIN_CODE_ENDED):
                self.__see_end()
            return not has_ended
        if self.__was_missed and not self.__has_ended:
            self._give_way()  # the real one leaves the list a little before it ends
        if has_ended := scheduler.has_ended(self.__number):
            self.__see_end()
        return not has_ended

    def __see_end(self) -> None:
        """At the exit, the main thread does this too, for itself and for all but daemons."""
        if _ENDS_RACE and self.__first_asker:
            self._check_first_asker()
        elif _ENDS_RACE and _is_exiting and not self._daemonic and not _is_main():
            self._give_way()
        else:
            me = scheduler.current_thread()
            self.__first_asker = me, scheduler.time_seen(me)
        self.__has_ended = True

    def _check_first_asker(self) -> None:
        if (first := self.__first_asker) and scheduler.time_seen(first[0]) < first[1]:
            self._give_way()

    def _usual_name(self) -> str:
        return "the main thread"  # no other has a latch

    def _launch(self, label: str) -> int:
        """Part of the caller's step. Returns the thread's number."""
        scheduler.use(0, self, STATE, 1, WRITES | CHANGES | IS_TOUCH)
        if self.__number is not None:
            raise RuntimeError("threads can only be started once")
        number = threads.spawn(self._run_to_the_end, label, is_daemon=bool(self._daemonic))
        self._adopt(number)
        return number

    def _adopt(self, number: int) -> "Thread":
        self.__number = number
        _by_number[number] = self
        return self

    def _look_up_number(self) -> int | None:
        sharing.read(Site.THREAD, self, STATE)
        return self.__number

    def _is_listed(self, number: int) -> bool:
        if number != _main_number and scheduler.has_ended(number):
            self.__was_missed = True
        return not self.__was_missed and not self._is_left_behind

    def _run_to_the_end(self) -> None:
        try:
            if self.__context is None:
                self.run()
            else:
                self.__context.run(self.run)
        except BaseException as error:
            threading = sys.modules["threading"]
            hook = places.Attribute(Site.THREAD, threading, "excepthook").load()
            if hook is None or isinstance(error, AssertionError):
                hook = threads.excepthook  # no hook may hide a failed check
            details = threading.ExceptHookArgs((type(error), error, error.__traceback__, self))
            calls.callee(Site.TARGET, hook)(details)
        if lifetimes.matter:  # nothing is to keep it, or what it holds
            number = scheduler.current_thread()
            sharing.access_aside(Site.THREAD, _entry(number, writes=True))
            Thread(name=self._name, daemon=self._daemonic)._adopt(number).__was_missed = True


def _entry(number: int, *, writes: bool) -> usage.Use:
    return _by_number, offset_of(number), 1, writes, True


def _current() -> Thread:
    number = scheduler.current_thread()
    if number not in _by_number:  # the main thread, or one that `threading` did not start
        return Thread(name="C thread" if number else "MainThread", daemon=number > 0)._adopt(number)
    return _by_number[number]


def _is_main() -> bool:
    return bool(scheduler.current_thread() == _main_number)


def name_of_current() -> str:
    """For a caller that does not let the program see it."""
    return _current()._name


def current_thread() -> Thread:
    identity.ask()
    return _current()


def main_thread() -> Thread:
    return _by_number[_main_number]


def living() -> list[Thread]:
    sharing.prepare()
    scheduler.count_threads(True)
    if any(thread._is_quick_worker for thread in _by_number.values()):
        need(Feature.POOL)
    sharing.touch(*(_entry(number, writes=False) for number in _by_number))
    return [thread for number, thread in list(_by_number.items()) if thread._is_listed(number)]


def _shut_down() -> None:
    global _is_exiting
    threading: Any = sys.modules["threading"]
    for handler in threading._threading_atexits[::-1]:
        calls.callee(Site.EXIT, handler)()
    _is_exiting = True
    for thread in _by_number.values():
        if _ENDS_RACE and not thread._daemonic and not thread._is_left_behind:
            thread._check_first_asker()
    if not exits.has_more_to_do():
        return
    if not _main_number:
        begin_step()
        _by_number[0]._open_latch(_MAIN_CODE_ENDED)
    joined = {scheduler.current_thread()}
    while awaited := _still_to_join(joined):
        for number in awaited:
            scheduler.join(number, NO_DEADLINE)
            joined.add(number)


def _still_to_join(joined: set[int]) -> list[int]:
    if not _not_joined(joined):
        scheduler.count_threads(False)  # a daemon may yet start one, so the search tries that first
    return _not_joined(joined)


def _not_joined(joined: set[int]) -> list[int]:
    return [
        number
        for number, thread in _by_number.items()
        if number not in joined and not thread._daemonic and not thread._is_left_behind
    ]


def _forget_others() -> None:
    """In a forked child, whose one thread is now the main one."""
    global _main_number
    survivor = _current()
    _main_number = scheduler.current_thread()
    for thread in _by_number.values():
        thread._is_left_behind = thread is not survivor


def adapt(threading: Any) -> None:
    real_event = threading.Event()
    samples: dict[type[Shortcut], object] = {
        waiting.Condition: real_event._cond,
        waiting.Event: real_event,
        waiting.Semaphore: threading.BoundedSemaphore(),
        waiting.BoundedSemaphore: threading.BoundedSemaphore(),
        Barrier: threading.Barrier(1),
    }
    for shortcut, real in samples.items():
        if not uses(shortcut.SOURCE):
            shortcut._stand_for(real, shares=("_lock", "_parties"))
            setattr(threading, shortcut.__name__, shortcut)
    threading.RLock = waiting.RLock
    if uses(Feature.THREAD):
        _adapt_source(threading)
        return
    real = threading.Thread
    Thread._stand_for(threading.main_thread(), shares=_SHARED)
    for name in ("getName", "setName", "isDaemon", "setDaemon"):
        setattr(Thread, name, getattr(real, name))
    threading.Timer.__bases__ = (Thread,)
    threading.Thread, threading.enumerate, threading._shutdown = Thread, living, _shut_down
    threading.current_thread, threading.main_thread = current_thread, main_thread
    threading.active_count = lambda: len(living())
    for name in _ONLY_IN_SOURCE:
        delattr(threading, name)
    threading._register_atexit = lambda *call: threading._threading_atexits.append(partial(*call))
    threading.__getattr__ = _give_way_for
    do_nothing_in(threading._after_fork)
    os.register_at_fork(after_in_child=_forget_others)
    _current()


def _give_way_for(name: str) -> None:
    if name in _ONLY_IN_SOURCE:
        need(Feature.THREAD)
    raise AttributeError(f"module 'threading' has no attribute {name!r}")


def _adapt_source(threading: Any) -> None:
    make_invoker = threading._make_invoke_excepthook

    def make_strict_invoker() -> Callable[[object], None]:
        invoke = make_invoker()

        def invoke_strictly(thread: object) -> None:
            if isinstance(error := sys.exception(), AssertionError):
                fail_with(error)  # no hook may hide a failed check
            invoke(thread)

        return invoke_strictly

    threading._make_invoke_excepthook = make_strict_invoker
    hash_by_age(threading.Thread)
