"""Decides what a call from rewritten code shares with other threads."""

import ctypes
import sys
from collections import deque
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, MethodWrapperType, ModuleType
from typing import Any

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.python.access import (
    built_ins,
    classes,
    extensions,
    identity,
    lifetimes,
    loans,
    sharing,
    usage,
)
from kit.engine.python.access.built_ins import CONTAINERS, READS, Function, models
from kit.engine.python.access.muting import Unseen
from kit.engine.python.access.usage import ATOMS, Use
from kit.engine.python.inputs import durations, set_orders
from kit.engine.python.loading import sources
from kit.engine.python.stdlib import clock

_USE_SURFACE = {id(function) for function in (len, bool, iter, next, enumerate, zip, reversed)}
_METHODS_THAT_ONLY_KEEP_ARGUMENTS = frozenset({"append", "appendleft", "insert"})
_MOVE_ONE_ITEM = frozenset({"append", "appendleft", "pop", "popleft"})
_USE_ONE_KEY = frozenset({"add", "discard", "get", "pop", "remove", "setdefault"})
_C_FUNCTION: Any = ctypes.CFUNCTYPE(None).__base__


def callee(site: int, function: Any) -> Any:
    """`function` itself if the scheduler will see what it does, or else a wrapper that tells."""
    kind = type(function)
    inner = function.__func__ if kind is MethodType else function
    is_rewritten = type(inner) is FunctionType and inner.__code__.co_filename in sources.rewritten
    if (is_rewritten and id(function) not in models) or Unseen.current:
        return function
    if set_orders.are_searched and set_orders.needs_age(function):
        return partial(_make_watched, site, function)
    if model := models.get(id(function)):
        return model(site, function)
    if kind is MethodType or kind is FunctionType:
        if type(inner) is FunctionType and sources.is_visible(inner.__code__.co_filename):
            return function
    elif kind is BuiltinFunctionType:
        if type(function.__self__) in (list, deque) and function.__name__ in _MOVE_ONE_ITEM:
            return partial(_move_one_item, site, function)
        if model := built_ins.method_models.get((type(function.__self__), function.__name__)):
            return model(site, function)
        if function.__name__ == "__subclasses__":
            built_ins.refuse_beside_threads(site, "__subclasses__")
    elif issubclass(type(function), type) and lifetimes.has_finalizer(function):
        return partial(_make_watched, site, function)
    elif _is_visible(function) or not callable(function):
        return function
    if not scheduler.is_watching:
        return function
    if built_ins.gives_todays_date(function):
        return partial(clock.today, function)
    if issubclass(type(function), type) and issubclass(function, _C_FUNCTION):
        return partial(_make_callback, site, function)
    if kind is partial:
        return partial(callee(site, function.func), *function.args, **function.keywords)
    return partial(call_built_in, site, function)


def _is_visible(function: Any) -> bool:
    if type(function) is MethodType:
        function = function.__func__
    if type(function) is FunctionType:
        return sources.is_visible(function.__code__.co_filename)
    call = type(function).__call__ if callable(function) else None
    if type(call) is FunctionType or not issubclass(type(function), type):
        return type(call) is FunctionType and _is_visible(call)
    if issubclass(function, BaseException):
        return True
    new, init = function.__new__, function.__init__
    only_keeps_arguments = init is object.__init__ or usage.is_generated(init)
    ignores_arguments = any(new is each.__new__ for each in (object, dict, list, set, deque))
    return (ignores_arguments or _is_visible(new)) and (only_keeps_arguments or _is_visible(init))


def _make_watched(site: int, kind: Any, /, *args: object, **kwargs: object) -> object:
    """For an object whose end matters, or whose age does."""
    if is_mortal := lifetimes.has_finalizer(kind):
        lifetimes.begin_to_matter(is_users=kind.__del__.__code__.co_filename in sources.shown)
    is_seen = _is_visible(kind) or not scheduler.is_watching
    made = kind(*args, **kwargs) if is_seen else call_built_in(site, kind, *args, **kwargs)
    if is_mortal:
        lifetimes.watch(made)
    if set_orders.are_searched:
        set_orders.note_birth(made)
    return made


def _origin(function: Any) -> tuple[object, str, str]:
    """The object that a built-in works on, if any, and its module and name in the registry."""
    name = getattr(function, "__name__", "")
    if issubclass(type(function), _C_FUNCTION):
        if function._objects is None or hasattr(function, "__name__"):
            not_modelled("a C function outside the snippet's library object")
        return None, "builtins", ""  # a callback, called straight from Python
    inner = function.__func__ if type(function) is MethodType else function
    if type(inner) is FunctionType:
        module = "operator" if usage.is_generated(inner) else inner.__globals__.get("__name__", "")
        return getattr(function, "__self__", None), module, inner.__qualname__
    if module := _extension_behind(inner):
        return getattr(function, "__self__", None) if inner is not function else None, module, name
    if issubclass(type(function), MethodType | BuiltinFunctionType | MethodWrapperType):
        receiver = function.__self__
        if receiver is None or issubclass(type(receiver), ModuleType):
            return None, extensions.module_of(function), name
    elif hasattr(function, "__objclass__"):
        _refuse_if_unknown(function.__objclass__)
        if built_ins.is_vouched(function.__objclass__):
            return None, extensions.module_of(function.__objclass__), name
        return None, "operator", name  # as in list.append(items, x): any argument may be written
    else:
        receiver = function
    kind: Any = receiver if issubclass(type(receiver), type) else type(receiver)
    _refuse_if_unknown(kind)
    base = (*built_ins.native_bases(kind), object)[0]
    if issubclass(base, BaseException):
        base = object
    module = extensions.module_of(base)
    return receiver, module, name if module == "builtins" else base.__qualname__


def _extension_behind(function: Any) -> str:
    """A compiler's or a binding's functions share a class, and each names its own module."""
    kind: Any = type(function)
    is_wrapped = kind is BuiltinFunctionType or (
        not issubclass(kind, type) and hasattr(kind, "__get__") and built_ins.unknown_base(kind)
    )
    module = extensions.module_of(function) if is_wrapped else "builtins"
    return "" if module.partition(".")[0] in sys.stdlib_module_names else module


def _refuse_if_unknown(kind: type) -> None:
    if name := built_ins.unknown_base(kind):
        built_ins.refuse(name)


def _looked_up_in_class(function: Any, args: tuple[Any, ...]) -> str | None:
    """For a metaclass's `__getattribute__`, which any look at the class would call again."""
    if type(function) is MethodWrapperType and function.__name__ == "__getattribute__":
        function, args = function.__objclass__.__getattribute__, (function.__self__, *args)
    is_lookup = function is type.__getattribute__ and len(args) == 2
    return args[1] if is_lookup and type(args[1]) is str else None


def call_built_in(site: int, function: Any, /, *args: Any, **kwargs: object) -> object:
    if function is len and sharing.is_plain and len(args) == 1 and type(args[0]) in CONTAINERS:
        sharing.access(site, usage.whole(args[0], False))
        return function(*args, **kwargs)
    if durations.are_followed:
        durations.note_call(site, function, args)
    if kwargs.get("key") is id or kwargs.get("key") is hash:
        kwargs["key"] = callee(site, kwargs["key"])
    elif function is map and args and (args[0] is id or args[0] is hash):
        args = callee(site, args[0]), *args[1:]
    if looked_up := _looked_up_in_class(function, args):
        sharing.access(site, usage.field(usage.CLASSES, looked_up, False))
        return function(*args, **kwargs)
    receiver, module, name = _origin(function)
    if not (effect := built_ins.effect_of(module, name)):
        built_ins.refuse(built_ins.qualified(module, name))
    if module in built_ins.PER_THREAD_MODULES:
        identity.ask()
    if any(map(set_orders.is_set, args)) and set_orders.shows_order(function, kwargs):
        args = tuple(set_orders.in_order(x) if set_orders.is_set(x) else x for x in args)
    elif set_orders.is_set(receiver) and not args and not kwargs:
        if name == "pop" and (chosen := set_orders.next_to_pop(receiver)):
            return _pop_from_set(site, receiver, chosen.pop())
        if name == "__iter__":
            return call_built_in(site, iter, receiver)
    arguments = (*args, *kwargs.values())
    is_setting = f"{module}.{name}" in built_ins.SETTINGS
    has_state = effect.is_vouched or is_setting
    if not has_state and type(receiver) in ATOMS and ATOMS.issuperset(map(type, arguments)):
        return function(*args, **kwargs)
    is_container = issubclass(type(receiver), CONTAINERS)
    name_in_class = getattr(function, "__name__", "")
    writes_receiver = name_in_class not in built_ins.READING_METHODS
    if name_in_class in built_ins.FILLING_METHODS and not effect.writes:
        effect = built_ins.WRITES
    looks_up_keys = built_ins.looks_up_keys(function, receiver)

    def survey() -> list[Use]:
        if effect.is_vouched:
            return [usage.EXTENSIONS, *usage.reachable((receiver, *arguments), effect)]
        if id(function) in _USE_SURFACE:
            return [use for argument in args for use in usage.surface(argument)]
        if is_setting:
            setting = usage.state(usage.SETTINGS, not name.startswith(("get", "list")))
            return [setting, *usage.reachable(arguments, effect)]
        if is_container:
            uses = _uses_of_method(receiver, function.__name__, writes_receiver, arguments)
        else:
            uses = usage.receiving(receiver, writes_receiver) + usage.reachable(arguments, effect)
        return uses + usage.gaining_keys(receiver, *arguments) if looks_up_keys else uses

    has_written = False
    try:
        is_lookup = issubclass(type(receiver), dict | set) and name_in_class in _USE_ONE_KEY
        only_passes_on = is_lookup or function is next or function is iter
        run = sharing.perform if only_passes_on else sharing.consume
        result = run(site, survey, lambda: function(*args, **kwargs))
        has_written = writes_receiver if is_container else effect.writes
    finally:
        subject = receiver if is_container else args[0] if args else None
        sharing.show_container(site, subject, has_written)
    if module in built_ins.WEAK_MODULES and type(receiver) in (type, type(None)):
        lifetimes.watch_referent(result)
    if name_in_class == "__new__" or (issubclass(type(function), type) and len(args) == 3):
        classes.note_class(result)
    if type(result) is memoryview:
        lifetimes.watch_view(result)
    return result


def _pop_from_set(site: int, items: Any, item: object) -> object:
    with Unseen():  # the real one hashes nothing
        set.discard(items, item)
    sharing.show_container(site, items, True)
    return item


def _uses_of_method(
    container: object, name: str, writes: bool, arguments: tuple[object, ...]
) -> list[Use]:
    own = usage.surface(container, writes)
    if name in _METHODS_THAT_ONLY_KEEP_ARGUMENTS:
        return own
    if issubclass(type(container), dict):
        compares = name[:2] == "__" and name not in ("__setitem__", "__delitem__", "__contains__")
    else:
        compares = not name.startswith("pop")
    others = (container, *arguments) if compares else arguments
    return own + usage.reachable(others, READS)


def _move_one_item(site: int, method: Any, /, *args: object, **kwargs: object) -> object:
    if not sharing.is_plain or kwargs or (args and method.__name__ == "pop"):
        return call_built_in(site, method, *args, **kwargs)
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
