"""Tells the scheduler which Python objects an operation reads and writes."""

import ctypes
import gc
import sys
from collections import defaultdict, deque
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

from kit.runtime.python import libraries, notes, rewrite, sources
from kit.runtime.python.fields import (
    BEGINS_ACCESS,
    CHANGES,
    IS_TOUCH,
    LIST_BYTES,
    OBJECT_BYTES,
    OBJECT_SPACE,
    SIZE,
    STATE,
    WRITES,
    offset_of,
)
from kit.runtime.scheduler import not_modelled, scheduler

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, slice, type(...)})
CONTAINERS = (list, dict, set, deque, bytearray)
CLASSES = object()  # holds the attributes of all classes, since lookups pass from one to another
C_DATA: Any = ctypes.c_int.__mro__[-2]

_LIFETIMES = object()
_MOST_OBJECTS = 50_000
_VIEWS: tuple[type, ...] = tuple(map(type, ({}.keys(), {}.values(), {}.items(), vars(type))))


class Model:
    """A stand-in that reports its own effects to the scheduler."""

    HIDDEN: frozenset[str] = frozenset()  # attributes that only the real thing has


class Site:
    """Accesses that no line of the user's makes itself."""

    TARGET, THREAD, ARGUMENT, SCENARIO, CHILD = range(1, 6)
    PREDICATE, EXIT, FUTURES, CHANCE, FORK, COLLECTION = range(6, 12)


type Use = tuple[object, int, int, bool, bool]
"""An object, or None for C memory; the offset and size of some of its bytes; whether they are
written; and whether that changes them, as storing what is already there does not."""

type Survey = Callable[[], Iterable[Use]]

_pinned: dict[int, object] = {}  # so that no id is reused while the scheduler remembers it
_in_progress: defaultdict[int, list[tuple[int, Survey, bool]]] = defaultdict(list)
_owners: dict[int, int] = {}  # the id of an instance, by that of its `__dict__`
_journal_has_room = True

_before_next_step: list[Callable[[], object]] = []

is_plain = False
"""Whether `prepare` is known to have nothing to do, which lets the commonest hooks cut corners."""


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
    return [whole(_LIFETIMES, True)] if any(is_watched) else []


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
        _owners[id(own)] = id(value)
        pin(own)
        pin(value)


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
        base is object or base.__module__ in harmless or sources.is_users_module(base.__module__)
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
                uses.append(whole(_LIFETIMES, False))
            if sources.is_users_module(kind.__module__):
                uses.append(whole(CLASSES, False))
            expose_attributes(value)
            pending += gc.get_referents(value)
    return uses


def _reports_for_itself(value: object) -> bool:
    """Or has nothing to report."""
    if isinstance(value, Model):
        return not sources.is_users_module(type(value).__module__)
    if isinstance(value, GeneratorType):
        return value.gi_code.co_filename.startswith(sources.MODELS)
    return isinstance(value, type | ModuleType | CodeType | Enum | FrameType | TracebackType)


@cache
def _changes_when_read(kind: type) -> bool:
    return hasattr(kind, "__next__") or hasattr(kind, "cache_info")


def _passed_function(function: BuiltinFunctionType | FunctionType) -> list[Use]:
    """A function handed to a library is called with no hook in between."""
    receiver = getattr(function, "__self__", None)
    if receiver is not None and not isinstance(receiver, ModuleType):
        return surface(receiver, True)
    module = function.__module__ or ""
    is_known = libraries.is_known(module, function.__name__)
    if scheduler.is_executing and (not is_known or function in libraries.UNMODELLED_FUNCTIONS):
        not_modelled(f"{module}.{function.__name__} as an argument of a library function")
    return []


def pin(value: object) -> None:
    _pinned[id(value)] = value


def _report(site: int, uses: Iterable[Use], is_touch: bool) -> None:
    for holder, offset, size, writes, changes in uses:
        if holder is None:
            scheduler.use_memory(site, offset, size, writes, is_touch)
        else:
            flags = WRITES * writes | CHANGES * changes | IS_TOUCH * is_touch
            scheduler.use(site, holder, offset, size, flags)


def attach() -> None:
    scheduler.make_use.restype = ctypes.py_object
    tables = _pinned, _owners, CLASSES
    vars(scheduler)["use"] = scheduler.make_use(id(tables))


def object_address(identity: int, name: str | None = None) -> int:
    return OBJECT_SPACE + identity * OBJECT_BYTES + (0 if name is None else offset_of(name))


def prepare() -> None:
    """Comes before anything at which the running thread could lose the baton."""
    global is_plain
    if is_plain:
        return
    while _before_next_step:
        _before_next_step.pop()()
    if sources.finalizers_matter:
        _release_dead_objects()
    if scheduler.keeps_journal:
        notes.note_position()
    if _in_progress:
        # A library function that calls back into the user's code goes on using its arguments.
        for site, survey, is_touch in _in_progress.get(scheduler.current_thread(), ()):
            scheduler.enter()
            _report(site, survey(), is_touch)
    has_work = sources.finalizers_matter or scheduler.keeps_journal or _in_progress
    is_plain = scheduler.is_executing and not has_work


def interrupt_library() -> None:
    """Starts a function of the user's. If a library called it, that call is not atomic.

    A cache, for one, looks for a value before it calls the function and stores it afterwards.
    """
    calls = _in_progress.get(scheduler.current_thread())
    caller = sys._getframe(2).f_back  # past this function, the hook and the user's function
    if calls and caller and caller.f_code.co_filename not in sources.rewritten:
        site, survey, _ = calls[-1]
        if any(use[3] for use in survey()):
            access_surveyed(site, survey)


def look_again() -> None:
    """`prepare` may have something to do from now on."""
    global is_plain
    is_plain = False


def before_next_step(action: Callable[[], object]) -> None:
    _before_next_step.append(action)
    look_again()


def call_off(action: Callable[[], object]) -> bool:
    """Whether it had yet to run."""
    if is_pending := action in _before_next_step:
        _before_next_step.remove(action)
    return is_pending


def _release_dead_objects() -> None:
    """Finalizers then run just before the thread's next shared access, which looks on time."""
    while dead := [key for key in _pinned if sys.getrefcount(_pinned[key]) == 2]:
        for key in dead:
            if key in _pinned:
                scheduler.forget_object(object_address(key), OBJECT_BYTES)
                _owners.pop(key, None)
                del _pinned[key]


def collect_garbage(generation: int = 2) -> int:
    """Stands in for `gc.collect`. A pin would keep a cycle alive."""
    access(Site.COLLECTION, whole(_LIFETIMES, True))
    _pinned.clear()
    return gc.collect(generation)


def access(site: int, *uses: Use) -> None:
    if not is_plain:
        prepare()
    _report(site, uses, scheduler.begin_access(site))


def read(site: int, holder: object, offset: int, size: int = 1) -> None:
    """A quicker `access`."""
    if not is_plain:
        prepare()
    scheduler.use(site, holder, offset, size, BEGINS_ACCESS)


def touch(*uses: Use) -> None:
    """For a stand-in that has just made a scheduling point of its own."""
    _report(0, uses, True)


def access_surveyed(site: int, survey: Survey) -> bool:
    """What is reachable may change while the thread waits for its turn, so look afterwards."""
    if not is_plain:
        prepare()
    is_touch: bool = scheduler.begin_access(site)
    if is_touch:
        scheduler.vary()
    _report(site, survey(), is_touch)
    return is_touch


def perform[T](site: int, survey: Survey, operation: Callable[[], T]) -> T:
    """Run code that is not rewritten, and that uses what `survey` lists."""
    is_touch = access_surveyed(site, survey)
    thread, moves = scheduler.current_thread(), scheduler.moves_made()
    _in_progress[thread].append((site, survey, is_touch))
    look_again()
    try:
        return operation()
    finally:
        _in_progress[thread].pop()
        if not _in_progress[thread]:
            del _in_progress[thread]
        # Unconditional, so that a replay, which has other moves, counts the same points.
        notes.note_position()
        scheduler.enter()
        if scheduler.moves_made() != moves:
            _report(site, survey(), is_touch)


def show(site: int, holder: object, name: str | None, writes: bool, value: object) -> None:
    """Put an access that has just happened in the journal, if it was the user's own."""
    global _journal_has_room
    if not _journal_has_room or site not in rewrite.labels:
        return
    if not isinstance(value, Model | ModuleType) and not callable(value):
        label = rewrite.labels[site]
        _journal_has_room = notes.note(
            "access",
            writes,
            _owners.get(id(holder), id(holder)),
            name,
            label,
            notes.describe(value),
        )
