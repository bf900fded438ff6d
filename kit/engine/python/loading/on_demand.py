"""Rewrites a library's file once the program is seen to run its code.

Libraries are imported as they are, and each of their functions gets a tripwire. An execution that
meets one ends there, and the fork server gives that file's functions their rewritten code.
The functions stay the same objects, so whatever already refers to them is covered too.
"""

import gc
import sys
from collections import defaultdict
from collections.abc import Callable, Collection
from inspect import CO_ITERABLE_COROUTINE
from types import CodeType, FrameType, FunctionType
from typing import Any

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.python.access.built_ins import member_of
from kit.engine.python.loading import sources, wishes
from kit.engine.python.rewrite.counterparts import Counterparts
from kit.engine.python.rewrite.scopes import code_objects
from kit.program import users_code

GENERATED = "<string>"
IMPORTED_AFRESH = (
    *("threading", "queue", "concurrent", "logging", "random", "unittest", "uuid"),
    *("multiprocessing", "subprocess", "tempfile", "socket", "socketserver", "selectors"),
    "asyncio",
)
"""The kit's own copies of these hold real locks, or lead to some."""

_PART_OF_THE_INTERPRETER = ("importlib._bootstrap", "_frozen_importlib", "ctypes", "kit.")
_CALLED_BY_BUILT_INS = (
    *("__new__", "__init__", "__hash__"),
    *("__eq__", "__lt__", "__le__", "__gt__", "__ge__"),
)
_TOOL, _RETURNS_TOOL = 4, 3  # sys.monitoring keeps the numbers 3 and 4 free
_START = sys.monitoring.events.PY_START
_RETURN, _YIELD = sys.monitoring.events.PY_RETURN, sys.monitoring.events.PY_YIELD

_process = 0
_functions: defaultdict[str, set[FunctionType]] = defaultdict(set)  # by their file
_wanted: dict[str, Counterparts | None] = {}  # by file: its rewritten code, once that is compiled
_plain: dict[FunctionType, CodeType] = {}  # of those that have been given it
_paths: dict[str, str] = {}  # by the name in a code object, which for a frozen module is no path

together: list[str] = []
"""Files that are always needed together, and so cost only one execution."""


def set_tripwires(objects: list[Any], *, but_for: Collection[str] = ()) -> None:
    modules = {
        id(getattr(module, "__dict__", None))
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in but_for and not name.startswith("kit.")
    }
    for function in objects:
        if type(function) is FunctionType:
            filename = function.__code__.co_filename
            is_loaded = id(function.__globals__) in modules or filename in sources.generated
            if is_loaded and (path := _paths.get(filename) or _path_of(function)):
                _functions[path].add(function)
                for code in code_objects(function.__code__):
                    sys.monitoring.set_local_events(_TOOL, code, _START)


def is_ready() -> bool:
    return sys.monitoring.get_tool(_TOOL) is not None


def set_first_tripwires() -> None:
    """A process that forks many workers does this once, and they look only at newer objects."""
    if not is_ready():
        sys.monitoring.use_tool_id(_TOOL, "kit")
        sys.monitoring.use_tool_id(_RETURNS_TOOL, "kit")
    gc.unfreeze()
    set_tripwires(gc.get_objects(), but_for=IMPORTED_AFRESH)
    gc.freeze()


def _path_of(function: FunctionType) -> str | None:
    filename, module = function.__code__.co_filename, function.__globals__
    path: str = module.get("__file__") or "" if filename.startswith("<frozen ") else filename
    name = str(module.get("__name__"))
    is_ours = name.startswith(_PART_OF_THE_INTERPRETER) or name == "kit"
    is_library = path.endswith(".py") and not (is_ours or path.startswith(sources.MODELS))
    if filename not in sources.generated and (not is_library or users_code.is_users(path)):
        return None
    _paths[filename] = path
    sources.tripwired.add(filename)
    return path


def want(path: str) -> None:
    for each in together if path in together else [path]:
        _wanted.setdefault(each)


def put_in_hooks() -> None:
    """Compiles the files first, since that may use one of them, such as `ast`."""
    compiled = {p: c or Counterparts(sources.compile_library(p)) for p, c in _wanted.items()}
    _wanted.update(compiled)
    for path, counterparts in compiled.items():
        for function in _functions[path]:
            if code := counterparts.of(function.__code__):
                if flag := function.__code__.co_flags & CO_ITERABLE_COROUTINE:  # from a decorator
                    code = code.replace(co_flags=code.co_flags | flag)
                _plain[function], function.__code__ = function.__code__, code


def take_out_hooks() -> None:
    """Imports and compiling would be several times slower with them."""
    while _plain:
        function, code = _plain.popitem()
        function.__code__ = code


def hook_generated(kind: Any) -> None:
    """A built-in that is given this class, or an instance, may be interrupted as it calls one."""
    for name in _CALLED_BY_BUILT_INS:
        method = member_of(kind, name)
        method = method.__func__ if type(method) is staticmethod else method
        if type(method) is FunctionType and method.__code__.co_filename == GENERATED:
            sys.monitoring.set_local_events(_TOOL, method.__code__, _START)


def watch_returns(code: CodeType) -> None:
    """Few functions are ever called by a built-in, so the rest have no hook for it."""
    sys.monitoring.set_local_events(_RETURNS_TOOL, code, _RETURN | _YIELD)


def note_process() -> None:
    """In a forked child, the handlers that come before this one belong to the kit's own imports."""
    global _process
    _process = scheduler.process_id()


def listen(enter: Callable[[FrameType], None], leave: Callable[[FrameType, object], None]) -> None:
    """They are called with tracing on, since a finalizer that they run must meet the tripwires."""

    def on_return(code: CodeType, offset: int, value: object) -> None:
        if scheduler.is_watching:
            sys.call_tracing(leave, (sys._getframe(1), value))

    def on_start(code: CodeType, offset: int) -> None:
        if not scheduler.is_watching or scheduler.process_id() != _process:
            return
        if code.co_filename == GENERATED:
            sys.call_tracing(enter, (sys._getframe(1),))
        elif (path := _paths[code.co_filename]) not in _wanted:
            wishes.ask(wishes.Rewrite(path))
        else:
            not_modelled(f"a {code.co_qualname} that does not match its source")

    note_process()
    sys.monitoring.register_callback(_TOOL, _START, on_start)
    for event in (_RETURN, _YIELD):
        sys.monitoring.register_callback(_RETURNS_TOOL, event, on_return)
