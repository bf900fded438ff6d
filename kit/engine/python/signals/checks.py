"""Runs handlers at the moments when CPython does, which is only ever in the main thread.

The interpreter checks for signals as a function starts or a generator resumes, at the jump back in
a loop, after a call of anything that is written in C, and as it formats a value. A wait that is
interrupted checks too (c/cpython/signals.c).

None of this is in place until a signal has reached a handler in Python.
"""

import dis
import sys
from collections.abc import Callable
from functools import partial
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

from kit.engine.c.scheduler import scheduler, uses
from kit.engine.protocol.exchange import Feature
from kit.engine.python.access import built_ins, calls, hooks, notes, sharing, usage
from kit.engine.python.access.sharing import Site
from kit.engine.python.loading import sources

type _Hook = Callable[..., Any]

_TOOL = 5
_EVENTS = sys.monitoring.events
_WATCHED = _EVENTS.JUMP | _EVENTS.PY_RESUME
_NO_INTERRUPT = dis.opmap["JUMP_BACKWARD_NO_INTERRUPT"]
_AFTER_YIELD = 1  # in the argument of RESUME, where `await` and `yield from` have other values
_SHORTCUTS = "kit.engine.python.shortcuts"
_SOURCES = Feature(2 * Feature.LOGGING - Feature.THREAD)

handlers: dict[int, Any] = {}
"""By signal: a callable, SIG_DFL or SIG_IGN. Only the main thread changes it."""

_watched: set[int] = set()
_due: list[BaseException] = []
_handlers_running = 0
_is_printing = False


def install() -> None:
    if not uses(Feature.HANDLERS):
        return
    scheduler.set_signal_runner(id(_run_handlers))
    for name, wrapper in _WRAPPERS.items():
        setattr(hooks, name, partial(wrapper, getattr(hooks, name)))
    sys.monitoring.use_tool_id(_TOOL, "kit")
    sys.monitoring.set_local_events(_TOOL, hooks.enter.__code__, _EVENTS.PY_RETURN)
    sys.monitoring.register_callback(_TOOL, _EVENTS.PY_RETURN, _on_entry)
    sys.monitoring.register_callback(_TOOL, _EVENTS.PY_RESUME, _on_resume)
    sys.monitoring.register_callback(_TOOL, _EVENTS.JUMP, _on_jump)
    sys.monitoring.register_callback(_TOOL, _EVENTS.INSTRUCTION, _on_landing)


def check() -> None:
    if uses(Feature.HANDLERS) and _is_listening():
        sharing.prepare()
        if scheduler.check_signals():
            _run_handlers()


def is_in_handler() -> bool:
    return bool(_handlers_running and scheduler.is_main_thread())


def _is_listening() -> bool:
    return scheduler.is_watching and bool(scheduler.is_main_thread())


def _watch(code: CodeType) -> None:
    if id(code) not in _watched:
        _watched.add(id(code))
        sys.monitoring.set_local_events(_TOOL, code, _WATCHED)


def _on_entry(code: CodeType, offset: int, result: object) -> None:
    if _is_listening():
        _watch(sys._getframe(2).f_code)
        sys.call_tracing(check, ())


def _on_resume(code: CodeType, offset: int) -> None:
    if code.co_code[offset + 1] & 3 == _AFTER_YIELD:
        sys.call_tracing(check, ())


def _on_jump(code: CodeType, offset: int, destination: int) -> None:
    """The compiler leaves some jumps out of their `try`, so an exception waits for the landing."""
    if destination <= offset and code.co_code[offset] != _NO_INTERRUPT:
        try:
            sys.call_tracing(check, ())
        except BaseException as error:
            _due.append(error)
            sys.monitoring.set_local_events(_TOOL, code, _WATCHED | _EVENTS.INSTRUCTION)


def _on_landing(code: CodeType, offset: int) -> None:
    sys.monitoring.set_local_events(_TOOL, code, _WATCHED)
    raise _due.pop()


def _is_from_program() -> bool:
    """Or else one hook has called another."""
    return sys._getframe(2).f_code.co_filename in sources.rewritten and _is_listening()


def _callee(hook: _Hook, site: int, function: Any) -> Any:
    found = hook(site, function)
    if not _is_from_program():
        return found
    _watch(sys._getframe(1).f_code)
    _keep_handlers_from_shortcut(function)
    inner = function.__func__ if type(function) is MethodType else function
    if type(inner) is FunctionType and not inner.__code__.co_filename.startswith(sources.MODELS):
        return found
    if found is function and id(function) in built_ins.models:  # it looks at its caller's frame
        return found
    return partial(_print if function is print else _call_and_check, found)


def _call_and_check(function: Callable[..., object], /, *args: object, **kwargs: object) -> object:
    result = function(*args, **kwargs)
    check()
    return result


def _print(function: Callable[..., object], /, *args: object, **kwargs: object) -> None:
    """A stream checks for signals as it flushes its buffer, and cannot be entered again then."""
    global _is_printing
    if kwargs.get("file") in (None, sys.stdout):
        if _is_printing:
            raise RuntimeError("reentrant call inside <_io.BufferedWriter name='<stdout>'>")
        _is_printing = True
        try:
            check()
        finally:
            _is_printing = False
    _call_and_check(function, *args, **kwargs)


class _CheckedManager:
    """The call of `__exit__` is like any other. That of `__enter__` has no check after it."""

    def __init__(self, manager: Any) -> None:
        self._manager = manager

    def __enter__(self) -> object:
        return self._manager.__enter__()

    def __exit__(self, *exception: object) -> object:
        return _call_and_check(self._manager.__exit__, *exception)


def _manage(hook: _Hook, site: int, manager: object) -> object:
    found = hook(site, manager)
    _keep_handlers_from_shortcut(manager)
    is_built_in = found is not manager or issubclass(type(manager), usage.Model)
    return _CheckedManager(found) if is_built_in and _is_from_program() else found


def _inspect(hook: _Hook, site: int, value: object, *rest: object) -> object:
    if type(value) is not str and _is_from_program():
        check()
    return hook(site, value, *rest)


def _operate(hook: _Hook, site: int, node: str, left: object, right: object) -> object:
    if node == "Mod" and type(left) is str and _is_from_program():
        check()
    return hook(site, node, left, right)


_WRAPPERS: dict[str, _Hook] = {
    "callee": _callee,
    "manage": _manage,
    "inspect": _inspect,
    "operate": _operate,
}


def _keep_handlers_from_shortcut(used: Any) -> None:
    """The real classes have locks of their own, which the code beneath a handler may hold."""
    if is_in_handler():
        kinds = type(used.__self__ if type(used) is MethodType else used).__mro__
        if any(map(_is_shortcut, (used, *kinds))):
            _give_way()


def _is_shortcut(value: Any) -> bool:
    value = value.__func__ if type(value) is MethodType else value
    has_module = type(value) is FunctionType or issubclass(type(value), type)
    return has_module and str(value.__module__).startswith(_SHORTCUTS)


def _give_way() -> None:
    if "threading" in sys.modules and ~scheduler.features & int(_SOURCES):
        scheduler.need(int(_SOURCES))


def _interrupted_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename not in sources.rewritten:
        frame = frame.f_back
    return frame


def _run_handlers() -> None:
    global _handlers_running
    while scheduler.is_watching and (number := scheduler.begin_handler()):
        raised = b""
        _handlers_running += 1
        try:
            if callable(handler := handlers.get(number)):
                calls.callee(Site.TARGET, handler)(number, _interrupted_frame())
        except BaseException as error:
            raised = type(error).__name__.encode(errors="replace")
            _give_way()  # it could as well have come half way through one of the real classes
            raise
        finally:
            _handlers_running -= 1
            notes.note_position()
            scheduler.end_handler(number, raised)
