"""What the interpreter does once the main thread's own code has ended."""

import sys
from collections.abc import Callable
from typing import Any

from kit.engine.python.access import calls, sharing, usage, vocabulary
from kit.engine.python.access.sharing import Site
from kit.engine.python.stdlib import threads

before_joining: list[Callable[[], object]] = []
"""Runs, last first, before the wait for the threads that are no daemons."""

_handlers: list[tuple[Callable[..., object], tuple[object, ...], dict[str, object]]] = []
_SEE_MAIN_END = frozenset(
    {"main_thread", "current_thread", "currentThread", vocabulary.THREAD_LIST}
)


def register[F: Callable[..., object]](function: F, /, *args: object, **kwargs: object) -> F:
    """Stands in for `atexit.register`."""
    if not callable(function):
        raise TypeError("the first argument must be callable")
    sharing.access(Site.EXIT, usage.whole(_handlers, True))
    _handlers.append((function, args, kwargs))
    return function


def unregister(function: object, /) -> None:
    sharing.access(Site.EXIT, usage.whole(_handlers, True))
    _handlers[:] = [handler for handler in _handlers if handler[0] != function]


def finish_main() -> None:
    """Joins the thread pools, and runs the exit handlers."""
    sharing.prepare()  # runs the finalizers that are due
    while before_joining:
        before_joining.pop()()
    if vocabulary.has_any(_SEE_MAIN_END):
        threads.announce_end_of_main()
    if vocabulary.has_any({"atexit", "finalize"}):
        _join_others()
        _run_handlers()


def _join_others() -> None:
    me = threads.current_thread()
    while awaited := [each for each in threads.living() if not each.daemon and each is not me]:
        for thread in awaited:
            threads.Thread.join(thread)


def _run_handlers() -> None:
    sharing.access(Site.EXIT, usage.whole(_handlers, False))
    for function, args, kwargs in _handlers[::-1]:
        calls.callee(Site.EXIT, function)(*args, **kwargs)
    finalize: Any = sys.modules["weakref"].finalize
    for pending in finalize._select_for_exit()[::-1]:
        calls.callee(Site.EXIT, pending)()
