"""Which parts of which Python objects an operation reads and writes.

The hooks ask for an object's `type`. `isinstance` would look up `__class__`, which can run the
program's own code, and which a mock or a proxy answers falsely.
"""

import ctypes
import gc
import operator
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from decimal import Context, Decimal, getcontext
from enum import Enum
from functools import cache, partial
from threading import local
from types import (
    AsyncGeneratorType,
    BuiltinFunctionType,
    CodeType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    TracebackType,
)
from typing import Any

from kit.engine.c.scheduler import need, not_modelled, scheduler
from kit.engine.protocol.exchange import Feature
from kit.engine.protocol.fields import LIFE, LIST_BYTES, OBJECT_BYTES, SIZE, STATE, offset_of
from kit.engine.python.access import built_ins, extensions, pins
from kit.engine.python.access.built_ins import CONTAINERS, READS, WRITES, Effect
from kit.engine.python.loading import on_demand, sources

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, slice, type(...)})
CLASSES = object()  # holds the attributes of all classes, since lookups pass from one to another
SPECIAL_METHODS = "__"  # the attribute there that stands for all that Python calls by itself
C_DATA: Any = ctypes.c_int.__mro__[-2]
LIFETIMES = object()  # stands for which objects are still alive, where C counts references
SETTINGS = object()  # and this for what the functions in `built_ins.SETTINGS` share
_MOST_OBJECTS = 50_000
_VIEWS: tuple[type, ...] = tuple(map(type, ({}.keys(), {}.values(), {}.items(), vars(type))))
_TWO_WAY: tuple[Any, ...] = ([], deque(), {}.keys(), {}.values(), {}.items())
_ITERATORS = (*map(reversed, _TWO_WAY), *map(iter, (*_TWO_WAY, (), set(), range(0), "")))
_WALKERS = frozenset({enumerate, zip, *_VIEWS[:3], *map(type, _ITERATORS)})
_ONLY_HOLD = (list, tuple, dict, set, frozenset)
_INERT = (
    *(ModuleType, CodeType, Enum, FrameType, TracebackType),
    *(FunctionType, CoroutineType, AsyncGeneratorType),
)

_receivers: set[int] = set()  # those that are being surveyed
is_dropping = False  # whether the last hook called `dropping`


class Model:
    """A stand-in that reports its own effects to the scheduler."""

    HIDDEN: frozenset[str] = frozenset()  # attributes that only the real thing has


type Use = tuple[object, int, int, bool, bool]
"""An object, or None for C memory; the offset and size of some of its bytes; whether they are
written; and whether that changes them, as storing what is already there does not."""
type Survey = Callable[[], Iterable[Use]]

EXTENSIONS: Use = extensions.STATE, STATE, 1, True, True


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
    elif type(key) in (str, int) and is_like_dict(type(holder)):
        offset, old = offset_of(key), dict.get(holder, key)
        if writes and not dict.__contains__(holder, key):
            uses.append(state(holder, True))
    else:
        return None
    uses.append((holder, offset, 1, writes, True))
    return uses + dropping(old) if writes else uses


def searching(container: object, key: object) -> list[Use]:
    """What `in` uses. A dict never looks at its values."""
    if type(key) is BuiltinFunctionType:  # which is only compared
        key = None
    if not issubclass(type(container), dict):
        return reachable((container, key), READS)
    return item(container, key, False) or surface(container) + reachable([key], READS)


def gaining_keys(*values: object) -> list[Use]:
    """What a built-in writes by looking keys up in these."""
    return [whole(value, True) for value in values if issubclass(type(value), defaultdict)]


def of_class(kind: type) -> object:
    """The dict behind `vars(kind)`, which is all that a built-in sees of its attributes."""
    return gc.get_referents(built_ins.members_of(kind))[0]


def is_like_dict(kind: Any) -> bool:
    """As a Counter is, or a defaultdict, for a key that it has."""
    return kind is dict or (
        issubclass(kind, dict)
        and (kind.__getitem__, kind.__setitem__) == (dict.__getitem__, dict.__setitem__)
    )


def dropping(old: object) -> list[Use]:
    """Where nothing is pinned, lifetimes.py cannot see an object go, so the store stands for it."""
    global is_dropping
    if not pins.c_counts_references:
        return []
    is_dropping = True
    items = gc.get_referents(old) if issubclass(type(old), (*CONTAINERS, tuple)) else []
    is_watched = (
        hasattr(type(x), "__del__") or weakref.getweakrefcount(x)
        for x in (old, *items)
        if not callable(x)
    )
    return [whole(LIFETIMES, True)] if any(is_watched) else []


def memory(data: Any, writes: bool) -> Use:
    return None, ctypes.addressof(data), ctypes.sizeof(data), writes, True


def referent(reference: Any) -> object:
    """Of a weak reference or a proxy, or None once it has gone."""
    if type(reference) not in weakref.ProxyTypes:
        return weakref.ref.__call__(reference)
    try:
        return reference.__getattribute__.__self__
    except (ReferenceError, AttributeError):
        return None


def following(reference: object) -> list[Use]:
    """What it uses to get from a weak reference to its object. See lifetimes.py."""
    uses = [state(reference, False), state(LIFETIMES, False)]
    alive = referent(reference)
    return uses if alive is None else [*uses, (alive, LIFE, 1, False, True)]


def attributes_of(value: object) -> dict[str, object] | None:
    if not type(value).__dictoffset__ or issubclass(type(value), type):
        return None
    try:
        attributes: dict[str, object] = object.__getattribute__(value, "__dict__")
    except AttributeError:  # a class that is written in C need not show them
        return None
    return attributes


def expose_attributes(value: object) -> None:
    """Comes before code gets hold of an instance's `__dict__`, whose items are its attributes.

    The instance names them both, since the dict is made by whichever thread first asks for it.
    """
    if issubclass(type(value), ModuleType | local):
        return
    if (own := attributes_of(value)) is not None:
        pins.owners[id(own)] = id(value)
        pins.pin_used(own)
        pins.pin_used(value)


def is_generated(function: Any) -> bool:
    """By `dataclass` or `namedtuple`. It has no source, and counts as a built-in."""
    code = function.__code__ if type(function) is FunctionType else None
    return bool(code and code.co_filename == on_demand.GENERATED and "__" in function.__qualname__)


def surface(value: Any, writes: bool = False) -> list[Use]:
    """What taking an object's length, truth or next item uses."""
    kind: Any = type(value)
    if kind in ATOMS or kind in (tuple, frozenset, BuiltinFunctionType):
        return []
    if writes:
        _before_resizing(value)
    if issubclass(kind, CONTAINERS):
        return [whole(value, writes), *(dropping(value) if writes else ())]
    if not writes and kind in _WALKERS and (uses := _walking(value)) is not None:
        return uses
    if not built_ins.native_bases(kind):
        return []  # its methods are rewritten
    if scheduler.is_watching and (name := built_ins.unknown_base(kind)):
        built_ins.refuse(name)
    return reachable([value], WRITES if writes or not _only_looks(kind) else READS)


def _walking(walker: Any) -> list[Use] | None:
    """A view or an iterator hands items out and never looks into them. None if it may do more."""
    uses = [whole(walker, type(walker) not in _VIEWS)]
    has_iterators = type(walker) in (enumerate, zip)
    for each in walker.__reduce__()[1] if has_iterators else gc.get_referents(walker):
        kind: Any = type(each)
        if kind in _WALKERS and (inner := _walking(each)) is not None:
            uses += inner
        elif issubclass(kind, CONTAINERS):
            uses.append(whole(each, False))
        elif kind not in ATOMS and kind not in (tuple, frozenset, type):
            return None
    return uses


def _before_resizing(value: object) -> None:
    """That fails while a memoryview of it is alive, so it matters when the view goes."""
    if id(value) in pins.viewed:
        need(Feature.FINALIZERS)


@cache
def _only_looks(kind: Any) -> bool:
    """Whether using it leaves alone the objects that it refers to."""
    is_builtin = kind.__module__.lstrip("_") in ("builtins", "itertools", "collections")
    is_iterator = hasattr(kind, "__next__") and kind is not GeneratorType
    if issubclass(kind, (*_VIEWS, C_DATA, BaseException, type, *weakref.ProxyTypes)):
        return True
    return (is_builtin and is_iterator) or _never_changes(kind)


@cache
def _never_changes(kind: type) -> bool:
    return any(base.__name__ in built_ins.NEVER_CHANGE for base in built_ins.native_bases(kind))


def receiving(value: object, writes: bool) -> list[Use]:
    """What a built-in method uses of its own object."""
    kind: Any = type(value)
    if kind in ATOMS or issubclass(kind, type):
        return reachable([value], READS)
    if built_ins.native_bases(kind):
        if writes:
            _before_resizing(value)
        return reachable([value], WRITES if writes and not _never_changes(kind) else READS)
    expose_attributes(value)
    return [] if issubclass(kind, Model) else [whole(value, writes)]


def reachable(roots: Iterable[object], effect: Effect) -> list[Use]:
    """All that a built-in could use, given these objects."""
    if not (roots := [root for root in roots if type(root) not in ATOMS]):
        return []
    uses: list[Use] = []
    seen: set[int] = set()
    passed_over: list[object] = []
    listed: list[object] = []  # built-in functions that are only items of a container
    may_call_items = False
    writes, looks_inside, _ = effect
    pending, given = list(roots), set(map(id, roots))
    while pending:
        value: Any = pending.pop()
        kind: Any = type(value)
        if kind in ATOMS or id(value) in seen:
            continue
        if len(seen) > _MOST_OBJECTS:
            not_modelled(f"a structure of more than {_MOST_OBJECTS:,} objects")
        if not looks_inside and _has_only_own_methods(kind):
            passed_over.append(value)
            continue
        seen.add(id(value))
        if not writes and built_ins.changes_its_argument(value):
            return reachable(roots, built_ins.WRITES_INSIDE)
        if not looks_inside and _may_look_inside(kind):
            looks_inside = True
            pending += passed_over
        if looks_inside and not writes:
            uses += _attributes_of_inert(value, id(value) in given)
        may_call_items |= value is operator.call or kind in (partial, operator.methodcaller)
        if kind is BuiltinFunctionType:
            uses += _passed_function(value)
        elif issubclass(kind, type):
            on_demand.hook_generated(value)
        elif extensions.vouched and _is_vouched_function(value):
            uses.append(EXTENSIONS)
        elif issubclass(kind, ctypes.py_object):
            pending += [value.value] if value else []
        elif issubclass(kind, C_DATA):
            if not callable(value):
                uses.append(memory(value, writes))
        elif kind is GeneratorType and value.gi_code.co_filename in sources.rewritten:
            uses.append(whole(value, True))
            on_demand.watch_returns(value.gi_code)
        elif kind in weakref.ProxyTypes:
            uses += following(value)
            pending.append(referent(value))
        elif not _reports_for_itself(value):
            if kind not in (tuple, frozenset, MethodType):
                is_written = (writes and not _never_changes(kind)) or _changes_when_read(kind)
                uses.append(whole(value, is_written))
            if built_ins.is_vouched(kind):
                uses.append(EXTENSIONS)
            if issubclass(kind, weakref.ref):
                uses += following(value)
                pending.append(referent(value))  # its hash and equality are the referent's
            if issubclass(kind, Decimal):  # its precision is the context's, which can be shared
                uses.append(whole(getcontext(), False))
            if kind.__module__ == "_csv":
                uses.append(state(SETTINGS, False))
            if looks_inside and kind.__dictoffset__:
                uses.append(whole(CLASSES, False))
            expose_attributes(value)
            held = gc.get_referents(value)
            if kind in _ONLY_HOLD and BuiltinFunctionType in map(type, held):
                listed += (each for each in held if type(each) is BuiltinFunctionType)
                held = [each for each in held if type(each) is not BuiltinFunctionType]
            pending += gc.get_referents(*held) if kind is memoryview else held  # past its manager
    for function in listed if may_call_items else ():
        uses += _passed_function(function)
    if passed_over:
        uses.append(field(CLASSES, SPECIAL_METHODS, False))
    return uses


def _attributes_of_inert(value: Any, is_argument: bool) -> list[Use]:
    """`attrgetter` and `format` can read these too. A module's are mostly beside the point."""
    kind = type(value)
    if issubclass(kind, type):
        return [whole(of_class(base), False) for base in built_ins.order_of(value)[:-1]]
    if issubclass(kind, ModuleType):
        return [whole(vars(value), False)] if is_argument else []
    return [whole(value, False)] if issubclass(kind, FunctionType | Enum) else []


def _is_vouched_function(value: object) -> bool:
    kind: Any = type(value)
    is_compiled = callable(value) and built_ins.unknown_base(kind)
    return bool(is_compiled) and extensions.is_vouched(extensions.module_of(value))


def give_to_c(objects: Iterable[object]) -> None:
    """It may keep them, and use them in any later call."""
    for holder, _, _, writes, _ in reachable(objects, built_ins.WRITES_INSIDE):
        if writes and holder is not None:
            scheduler.give_to_c(id(holder))
            pins.given_to_c.add(id(holder))


@cache
def _has_only_own_methods(kind: type) -> bool:
    """Then most built-ins reach its attributes only through code that is rewritten."""
    members = (member for base in kind.__mro__ for member in vars(base).values())
    is_wrapped = "__dataclass_fields__" in dir(kind)  # its `__repr__` hides generated code
    return not (built_ins.native_bases(kind) or is_wrapped or any(map(is_generated, members)))


@cache
def _may_look_inside(kind: type) -> bool:
    """As `getattr` does, or an `attrgetter`, when it is given as a sort key."""
    is_function = kind in (BuiltinFunctionType, MethodWrapperType, partial)
    return is_function or hasattr(kind, "__objclass__") or kind.__module__ == "operator"


def _reports_for_itself(value: Any) -> bool:
    """Or has nothing to report."""
    kind: Any = type(value)
    if issubclass(kind, Model):
        return bool(kind.__module__.startswith("kit.engine."))
    if kind is GeneratorType:
        return bool(value.gi_code.co_filename.startswith(sources.MODELS))
    return issubclass(kind, _INERT)


@cache
def _changes_when_read(kind: type) -> bool:
    signs = ("__next__", "cache_info", "getvalue")
    return issubclass(kind, Context) or any(hasattr(kind, each) for each in signs)


def _uses_of_receiver(receiver: object) -> list[Use]:
    """It may lead back to the method, as an object that keeps one of its own does."""
    if id(receiver) in _receivers:
        return []
    _receivers.add(id(receiver))
    try:
        return surface(receiver, True)
    finally:
        _receivers.remove(id(receiver))


def _passed_function(function: Any) -> list[Use]:
    """A built-in that is handed to another is called with no hook in between."""
    receiver, name = function.__self__, function.__name__
    if built_ins.gives_todays_date(function):
        name = function.__qualname__
    elif receiver is not None and not issubclass(type(receiver), ModuleType):
        return _uses_of_receiver(receiver)
    elif effect := built_ins.effect_of(module := extensions.module_of(function), name):
        return [EXTENSIONS] if effect.is_vouched else []
    else:
        name = built_ins.qualified(module, name)
    if scheduler.is_watching:
        built_ins.refuse(f"{name} as an argument of a built-in function")
    return []
