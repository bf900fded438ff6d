"""Decides what a call from rewritten code shares with other threads."""

import collections
import ctypes
import dataclasses
import os
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, MethodWrapperType, ModuleType
from typing import Any

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.python.access import libraries, loans, sharing, stepwise, usage, vocabulary
from kit.engine.python.access.places import Attribute
from kit.engine.python.access.usage import ATOMS, CONTAINERS, Use
from kit.engine.python.loading import sources
from kit.engine.python.stdlib import clock
from kit.program import users_code

type Function = Callable[..., Any]

substitutes: dict[int, Function] = {}
"""Stand-ins, by the id of the built-in function that each replaces."""

need_no_wrapper = {
    id(function)
    for function in (
        *(super, locals, globals, dir, type, id, isinstance, issubclass, callable, object),
        *(range, sys.exit, sys.exc_info, sys.exception, property, staticmethod, classmethod),
        *(ctypes.byref, ctypes.sizeof, ctypes.pointer, ctypes.cast, partial),
        *(ctypes.POINTER, ctypes.CFUNCTYPE, ctypes.PYFUNCTYPE, ctypes.py_object),
        collections.namedtuple,
    )
}
_USE_SURFACE = {id(function) for function in (len, bool, iter, next, enumerate, zip, reversed)}
_READING_METHODS = frozenset(
    """
    copy count decode difference elements endswith find get hex index intersection isdisjoint
    issubset issuperset items keys most_common startswith symmetric_difference total union values
    __contains__ __len__ __iter__
    """.split()  # noqa: SIM905
)
_METHODS_THAT_ONLY_KEEP_ARGUMENTS = frozenset({"append", "appendleft", "insert"})
_visible_files: set[str] = set()
_MOVE_ONE_ITEM = frozenset({"append", "appendleft", "pop", "popleft"})
_UNMODELLED = frozenset(map(id, libraries.UNMODELLED_FUNCTIONS))
_RANDOM_MODULES = ("random", "kit.engine.python.stdlib.chance")
_MISSING = object()
_C_FUNCTION: Any = ctypes.CFUNCTYPE(None).__base__


def callee(site: int, function: Any) -> Any:
    """`function` itself if the scheduler will see what it does, or else a wrapper that tells."""
    kind = type(function)
    if kind is MethodType or kind is FunctionType:
        inner = function.__func__ if kind is MethodType else function
        is_known = type(inner) is FunctionType and inner.__code__.co_filename in _visible_files
        if is_known or _is_visible(function):
            return function
    elif id(function) in need_no_wrapper:
        return function
    elif kind is BuiltinFunctionType:
        if type(function.__self__) in (list, deque) and function.__name__ in _MOVE_ONE_ITEM:
            return partial(_move_one_item, site, function)
    elif _is_visible(function) or not callable(function):
        return function
    if id(function) in need_no_wrapper:
        return function
    if id(function) in substitutes:
        return substitutes[id(function)]
    if not scheduler.is_executing:
        return function
    if stand_in := stepwise.copy_of(function):
        return stand_in
    if libraries.gives_todays_date(function):
        return partial(clock.today, function)
    if id(function) in _BY_HAND:
        return partial(_BY_HAND[id(function)], site)
    if isinstance(function, type) and issubclass(function, _C_FUNCTION):
        return partial(_make_callback, site, function)
    if type(function) is partial:
        return partial(callee(site, function.func), *function.args, **function.keywords)
    return partial(_call_library, site, function)


def _is_visible(function: Any) -> bool:
    if type(function) is MethodType:
        function = function.__func__
    if type(function) is FunctionType:
        filename = function.__code__.co_filename
        if is_visible := filename in sources.rewritten or filename.startswith(sources.MODELS):
            _visible_files.add(filename)
        return is_visible
    if isinstance(function, type):
        if issubclass(function, BaseException):
            return True
        return (function.__new__ is object.__new__ or _is_visible(function.__new__)) and (
            _only_keeps_arguments(function) or _is_visible(function.__init__)
        )
    call = type(function).__call__ if callable(function) else None
    return type(call) is FunctionType and _is_visible(call)


def _only_keeps_arguments(kind: Any) -> bool:
    if kind.__init__ is object.__init__:
        return libraries.unknown_base(kind) is None
    code = getattr(kind.__init__, "__code__", None)
    return hasattr(kind, "__dataclass_fields__") and getattr(code, "co_filename", "") == "<string>"


def _origin(function: Any) -> tuple[object, str]:
    """The object that a library function works on, if any, and the module that it comes from."""
    if id(function) in _UNMODELLED:
        not_modelled(function.__name__)
    if isinstance(function, _C_FUNCTION):
        if function._objects is None or hasattr(function, "__name__"):
            not_modelled("a C function outside the snippet's library object")
        return None, "builtins"  # a callback, called straight from Python
    if type(function) is FunctionType:
        return None, function.__globals__.get("__name__", "")
    if isinstance(function, MethodType | BuiltinFunctionType | MethodWrapperType):
        receiver = function.__self__
        if receiver is None or isinstance(receiver, ModuleType):
            return None, getattr(function, "__module__", None) or "builtins"
    elif hasattr(function, "__objclass__"):
        return None, "operator"  # as in list.append(items, x): any argument may be written
    else:
        receiver = function
    kind = receiver if isinstance(receiver, type) else type(receiver)
    if name := libraries.unknown_base(kind):
        not_modelled(name)
    module = next(
        b.__module__ for b in kind.__mro__ if not users_code.is_users_module(b.__module__)
    )
    return receiver, module


def _call_library(site: int, function: Any, /, *args: Any, **kwargs: object) -> object:
    if function is len and sharing.is_plain and len(args) == 1 and type(args[0]) in CONTAINERS:
        sharing.access(site, usage.whole(args[0], False))
        return function(*args, **kwargs)
    receiver, module = _origin(function)
    name = getattr(function, "__name__", "")
    if receiver is None and not libraries.is_known(module, name):
        not_modelled(libraries.qualified(module, name))
    arguments = (*args, *kwargs.values())
    if function is os.getenv:
        arguments += (os.environ,)
    if function is print and vocabulary.has_any({"stdout"}):
        sharing.access(site, usage.field(vars(sys), "stdout", False))
    if function is print and not isinstance(sys.stdout, usage.Model):
        arguments += (sys.stdout,)
    make_survey = libraries.surveys.get(module)
    is_stateless = not make_survey and (receiver is None or type(receiver) in ATOMS)
    if is_stateless and all(type(a) in ATOMS for a in arguments):
        return function(*args, **kwargs)
    own_survey = make_survey(function, receiver) if make_survey else None
    is_container = isinstance(receiver, CONTAINERS)
    writes_receiver = is_container and name not in _READING_METHODS
    only_reads = module.partition(".")[0] in libraries.READ_ARGUMENTS
    only_reads |= module in _RANDOM_MODULES and name != "shuffle"

    def survey() -> list[Use]:
        if id(function) in _USE_SURFACE:
            return [use for argument in args for use in usage.surface(argument)]
        if not is_container:
            own = own_survey() if own_survey else usage.reachable([receiver], True)
            return own + usage.reachable(arguments, not only_reads)
        own = usage.surface(receiver, writes_receiver)
        if name in _METHODS_THAT_ONLY_KEEP_ARGUMENTS:
            return own
        compared = () if isinstance(receiver, dict) or name.startswith("pop") else (receiver,)
        return own + usage.reachable((*compared, *arguments), False)

    has_written = False
    try:
        result = sharing.perform(site, survey, lambda: function(*args, **kwargs))
        has_written = writes_receiver if is_container else not only_reads
        return result
    finally:
        subject = receiver if is_container else args[0] if args else None
        sharing.show_container(site, subject, has_written)


def _move_one_item(site: int, method: Any, /, *args: object, **kwargs: object) -> object:
    if not sharing.is_plain or kwargs or (args and method.__name__ == "pop"):
        return _call_library(site, method, *args, **kwargs)
    sharing.access(site, usage.whole(method.__self__, True))
    return method(*args)


def _make_callback(site: int, prototype: Function, *args: Any) -> object:
    if len(args) != 1 or not callable(args[0]):
        not_modelled("a C function outside the snippet's library object")

    def callback(*arguments: object) -> object:
        sharing.prepare()
        scheduler.enter()
        return callee(site, args[0])(*arguments)

    return loans.checked_callback(prototype, args[0] if _is_visible(args[0]) else callback)


def _getattr(site: int, holder: object, name: str, default: object = _MISSING) -> object:
    try:
        return Attribute(site, holder, name).load()
    except AttributeError:
        if default is _MISSING:
            raise
        return default


def _hasattr(site: int, holder: object, name: str) -> bool:
    absent = object()
    return _getattr(site, holder, name, absent) is not absent


def _vars(site: int, *holder: object) -> object:
    if not holder:
        variables = sys._getframe(1).f_locals  # in a function this is a proxy, from Python 3.13 on
        return variables if isinstance(variables, dict) else dict(variables)
    usage.expose_attributes(holder[0])
    return vars(*holder)


def _field(site: int, /, **options: Any) -> object:
    """A dataclass's `__init__` is not rewritten, so it would call the factory unseen."""
    if callable(factory := options.get("default_factory")) and not isinstance(factory, type):
        options["default_factory"] = partial(_call_factory, site, factory)
    return dataclasses.field(**options)


def _call_factory(site: int, function: Function) -> object:
    return callee(site, function)()


def _range_of(pointer: Any, size: int, writes: bool) -> Use:
    return None, ctypes.cast(pointer, ctypes.c_void_p).value or 0, size, writes, True


def _string_at(site: int, pointer: Any, size: int = -1) -> bytes:
    def survey() -> list[Use]:
        return [_range_of(pointer, len(ctypes.string_at(pointer, size)) + (size < 0), False)]

    return sharing.perform(site, survey, lambda: ctypes.string_at(pointer, size))


def _memmove(site: int, to: Any, source: Any, size: int) -> object:
    sharing.access(site, _range_of(source, size, False), _range_of(to, size, True))
    return ctypes.memmove(to, source, size)


def _memset(site: int, to: Any, byte: int, size: int) -> object:
    sharing.access(site, _range_of(to, size, True))
    return ctypes.memset(to, byte, size)


_BY_HAND: dict[int, Function] = {
    id(getattr): _getattr,
    id(hasattr): _hasattr,
    id(vars): _vars,
    id(dataclasses.field): _field,
    id(setattr): lambda site, holder, name, value: Attribute(site, holder, name).store(value),
    id(delattr): lambda site, holder, name: Attribute(site, holder, name).delete(),
    id(ctypes.string_at): _string_at,
    id(ctypes.memmove): _memmove,
    id(ctypes.memset): _memset,
}
