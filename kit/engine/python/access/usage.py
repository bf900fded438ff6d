"""Which parts of which Python objects an operation reads and writes."""

import ctypes
import gc
from collections import deque
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache
from threading import local
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    GeneratorType,
    ModuleType,
    TracebackType,
)
from typing import Any
from weakref import getweakrefcount

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.protocol.fields import (
    LIST_BYTES,
    OBJECT_BYTES,
    SIZE,
    STATE,
    offset_of,
)
from kit.engine.python.access import libraries
from kit.engine.python.access.pins import owners, pin_used
from kit.engine.python.loading import sources
from kit.program import users_code

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, slice, type(...)})
CONTAINERS = (list, dict, set, deque, bytearray)
CLASSES = object()  # holds the attributes of all classes, since lookups pass from one to another
C_DATA: Any = ctypes.c_int.__mro__[-2]
LIFETIMES = object()  # stands for which objects are still alive
_MOST_OBJECTS = 50_000
_VIEWS: tuple[type, ...] = tuple(map(type, ({}.keys(), {}.values(), {}.items(), vars(type))))


class Model:
    """A stand-in that reports its own effects to the scheduler."""

    HIDDEN: frozenset[str] = frozenset()  # attributes that only the real thing has


type Use = tuple[object, int, int, bool, bool]
"""An object, or None for C memory; the offset and size of some of its bytes; whether they are
written; and whether that changes them, as storing what is already there does not."""
type Survey = Callable[[], Iterable[Use]]


def field(holder: object, name: str, writes: bool, changes: bool = True) -> Use:
    return holder, offset_of(name), 1, writes, changes


def whole(holder: object, writes: bool) -> Use:
    size = LIST_BYTES if type(holder) in (list, set, deque) else OBJECT_BYTES
    return holder, 0, size, writes, True


def state(holder: object, writes: bool) -> Use:
    return holder, STATE, 1, writes, True


def item(holder: Any, key: Any, writes: bool) -> list[Use] | None:
    """What loading or storing one item uses, if that is less than the whole container."""
    uses: list[Use] = [(holder, SIZE, 1, False, True)]
    if type(holder) is list and type(key) is int and -len(holder) <= key < len(holder):
        offset, old = 1 + key % len(holder) % (LIST_BYTES - 1), holder[key]
    elif type(holder) is dict and type(key) in (str, int):
        offset, old = offset_of(key), holder.get(key)
        if writes and key not in holder:
            uses.append(state(holder, True))
    else:
        return None
    uses.append((holder, offset, 1, writes, True))
    return uses + dropping(old) if writes else uses


def dropping(old: object) -> list[Use]:
    """When an object is let go decides who runs its finalizer, and what a weak reference gives."""
    if not sources.finalizers_matter:
        return []
    items = gc.get_referents(old) if isinstance(old, (*CONTAINERS, tuple)) else []
    is_watched = (
        hasattr(type(x), "__del__") or getweakrefcount(x) for x in (old, *items) if not callable(x)
    )
    return [whole(LIFETIMES, True)] if any(is_watched) else []


def memory(data: Any, writes: bool) -> Use:
    return None, ctypes.addressof(data), ctypes.sizeof(data), writes, True


def attributes_of(value: object) -> dict[str, object] | None:
    if not type(value).__dictoffset__ or isinstance(value, type):
        return None
    attributes: dict[str, object] = object.__getattribute__(value, "__dict__")
    return attributes


def expose_attributes(value: object) -> None:
    """Comes before code gets hold of an instance's `__dict__`, whose items are its attributes.

    The instance names them both, since the dict is made by whichever thread first asks for it.
    """
    if not isinstance(value, ModuleType | local) and (own := attributes_of(value)) is not None:
        owners[id(own)] = id(value)
        pin_used(own)
        pin_used(value)


def surface(value: object, writes: bool = False) -> list[Use]:
    """What taking an object's length, truth or next item uses."""
    kind: type = type(value)
    if kind in ATOMS or kind in (tuple, frozenset):
        return []
    if isinstance(value, CONTAINERS):
        return [whole(value, writes), *(dropping(value) if writes else ())]
    if _is_users_own(kind):
        return []  # its methods are rewritten
    if scheduler.is_executing and (name := libraries.unknown_base(kind)):
        not_modelled(name)
    return reachable([value], writes or not _only_looks(kind))


@cache
def _is_users_own(kind: type) -> bool:
    harmless = ("abc", "typing", "enum")
    return all(
        base is object or base.__module__ in harmless or users_code.is_users_module(base.__module__)
        for base in kind.__mro__
    )


@cache
def _only_looks(kind: type) -> bool:
    """Whether using it leaves alone the objects that it refers to."""
    is_builtin = kind.__module__.lstrip("_") in ("builtins", "itertools", "collections")
    is_iterator = hasattr(kind, "__next__") and kind is not GeneratorType
    return issubclass(kind, (*_VIEWS, tuple, C_DATA)) or (is_builtin and is_iterator)


def reachable(roots: Iterable[object], writes: bool) -> list[Use]:
    """All that code which is not rewritten could use, given these objects."""
    uses: list[Use] = []
    seen: set[int] = set()
    pending = [root for root in roots if type(root) not in ATOMS]
    while pending:
        value = pending.pop()
        if type(value) in ATOMS or id(value) in seen:
            continue
        seen.add(id(value))
        if len(seen) > _MOST_OBJECTS:
            not_modelled(f"a structure of more than {_MOST_OBJECTS:,} objects")
        if isinstance(value, BuiltinFunctionType | FunctionType):
            uses += _passed_function(value)
        elif isinstance(value, ctypes.py_object):
            pending += [value.value] if value else []
        elif isinstance(value, C_DATA):
            if not callable(value):
                uses.append(memory(value, writes))
        elif isinstance(value, GeneratorType) and value.gi_code.co_filename in sources.rewritten:
            uses.append(whole(value, True))
        elif not _reports_for_itself(value):
            kind: type = type(value)
            if kind not in (tuple, frozenset):
                uses.append(whole(value, writes or _changes_when_read(kind)))
            if "weakref" in kind.__module__:
                uses.append(whole(LIFETIMES, False))
            if users_code.is_users_module(kind.__module__):
                uses.append(whole(CLASSES, False))
            expose_attributes(value)
            pending += gc.get_referents(value)
    return uses


def _reports_for_itself(value: object) -> bool:
    """Or has nothing to report."""
    if isinstance(value, Model):
        return not users_code.is_users_module(type(value).__module__)
    if isinstance(value, GeneratorType):
        return value.gi_code.co_filename.startswith(sources.MODELS)
    return isinstance(value, type | ModuleType | CodeType | Enum | FrameType | TracebackType)


@cache
def _changes_when_read(kind: type) -> bool:
    return hasattr(kind, "__next__") or hasattr(kind, "cache_info")


def _passed_function(function: BuiltinFunctionType | FunctionType) -> list[Use]:
    """A function handed to a library is called with no hook in between."""
    if libraries.gives_todays_date(function):
        not_modelled(f"{function.__qualname__} as an argument of a library function")
    receiver = getattr(function, "__self__", None)
    if receiver is not None and not isinstance(receiver, ModuleType):
        return surface(receiver, True)
    module = function.__module__ or ""
    is_known = libraries.is_known(module, function.__name__)
    if scheduler.is_executing and (not is_known or function in libraries.UNMODELLED_FUNCTIONS):
        not_modelled(f"{module}.{function.__name__} as an argument of a library function")
    return []
