"""The order of a set, which real runs take from the hash seed and from addresses.

Each set keeps the order that the search chose for it until it gains an item.
"""

import collections
import functools
import itertools
import math
import sys
import weakref
from collections.abc import Iterable, Iterator
from types import FunctionType, MethodType
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.protocol.fields import LIST_BYTES
from kit.engine.python.access import built_ins, pins, sharing, usage
from kit.engine.python.loading import sources

_MOST_IN_EVERY_ORDER = 5
_MOST_ROTATED = 32
_STEADY = frozenset({type(None), bool, int, float, complex, range})
_LOOPS = (list, tuple, iter, enumerate, zip, map, filter, dict, collections.deque, functools.reduce)
_LOOP_IDS = frozenset(map(id, _LOOPS))
_LOOPING_METHODS = frozenset({"join", "extend", "extendleft", "fromkeys", "from_iterable"})
# Their sets of strings are methods to set up and files to look at, where any order does.
_KEEP_BOOKS = ("unittest.mock", "traceback")
_SET_LOOPS = (set.__iter__, frozenset.__iter__)

are_searched = False
_ages: dict[int, tuple[type, int]] = {}  # by id
_shown: set[int] = set()  # the ids of the sets whose order the program has used
_births = itertools.count()


def is_set(value: object) -> bool:
    kind: Any = type(value)
    return issubclass(kind, set | frozenset) and kind.__iter__ in _SET_LOOPS


def shows_order(function: Any, options: dict[str, object]) -> bool:
    """Whether the result of this built-in depends on the order of an argument."""
    if function is sorted or function is min or function is max:
        return options.get("key") is not None  # then items can tie
    if id(function) in _LOOP_IDS:
        return True
    if issubclass(type(function), type):
        return function.__module__ in ("itertools", "collections")
    name = getattr(function, "__name__", "")
    return name in _LOOPING_METHODS or (name == "update" and not is_set(_owner(function)))


def _owner(method: object) -> object:
    return getattr(method, "__self__", set())


def needs_age(kind: Any) -> bool:
    """An address would put a set's items in another order in a replay."""
    is_class = issubclass(type(kind), type)
    return is_class and not built_ins.native_bases(kind) and not issubclass(kind, usage.Model)


def note_birth(made: object) -> None:
    _ages[id(made)] = type(made), next(_births)


def _rank(item: Any) -> tuple[object, ...]:
    """The same in each run of a schedule. Items that tie stay as their hashes put them."""
    kind = type(item)
    if kind in usage.ATOMS:
        return kind.__name__, repr(item)
    if kind is tuple:
        return "tuple", *map(_rank, item)
    if kind is MethodType:
        return "method", _rank(item.__func__), _rank(item.__self__)
    if kind is FunctionType:
        return "function", item.__qualname__, item.__code__.co_firstlineno
    if issubclass(kind, type):
        return "class", item.__qualname__
    if issubclass(kind, weakref.ref):
        return _rank(usage.referent(item))
    made_as, age = _ages.get(id(item), (None, 0))
    return ("object", age) if made_as is kind else ("other",)


def hash_varies(item: Any) -> bool:
    return (
        any(map(hash_varies, item))
        if type(item) in (tuple, frozenset)
        else type(item) not in _STEADY
    )


def _is_open(items: Any) -> bool:
    """Whether the search is to choose. It comes to that only if nothing fails without."""
    if not scheduler.is_watching:
        return False
    if not are_searched and _has_many_orders(items):
        _note_order_shown(items)
    return are_searched


def _note_order_shown(items: Any) -> None:
    _shown.add(id(items))
    scheduler.note_hashes(len(items) == 2 and len(_shown) == 1)


def _has_many_orders(items: Any) -> bool:
    found = list(items)
    is_steady = len(found) < 2 or _STEADY.issuperset(map(type, found))
    return not is_steady and any(map(hash_varies, found)) and not _are_only_books(found)


def _are_only_books(found: list[Any]) -> bool:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(sources.MODELS):
        frame = frame.f_back
    if len(found) > _MOST_IN_EVERY_ORDER and frame.f_code.co_filename in sources.installed:
        return bool(scheduler.thread_count() == 1)  # it sets itself up, as its import could have
    keeps_books = frame.f_globals.get("__name__") in _KEEP_BOOKS
    return keeps_books and all(type(each) is str for each in found)


def begin_choice() -> None:
    sharing.prepare()
    scheduler.point()
    scheduler.vary()


def _doubt(count: int) -> None:
    reason = f"depended on the order of a set of {count} items, which has too many to try (sort it)"
    scheduler.doubt(reason.encode())


def _choose_order(ids: list[int]) -> list[int]:
    if len(ids) <= _MOST_IN_EVERY_ORDER:
        choice = scheduler.choose_afresh(math.factorial(len(ids)))
        return list(next(itertools.islice(itertools.permutations(ids), choice, None)))
    _doubt(len(ids))
    start, is_reversed = divmod(scheduler.choose_afresh(2 * min(len(ids), _MOST_ROTATED)), 2)
    return (ids[start:] + ids[:start])[:: -1 if is_reversed else 1]


class _Order(usage.Model):
    """Gives an item in the place of each that the set's own iterator gives."""

    def __init__(self, items: Any, ids: list[int]) -> None:
        self._items, self._left, self._given = items, ids[::-1], set[int]()

    def __call__(self, real: object) -> object:
        present = {id(item): item for item in self._items}
        while self._left and self._left[-1] not in present:
            self._left.pop()
        key = self._left.pop() if self._left else next(iter(present.keys() - self._given), id(real))
        self._given.add(key)
        return present[key]


def in_order(items: Any) -> Any:
    """A set, or an iterator over it. That still fails if the set's size changes."""
    if not _is_open(items):
        return items
    begin_choice()
    known = pins.set_orders.get(id(items), [])
    is_new = _has_many_orders(items) and not set(known).issuperset(map(id, items))
    sharing.touch((items, 0, LIST_BYTES, is_new, False))
    if is_new:
        known = _choose_order([id(item) for item in sorted(items, key=_rank)])
        pins.set_orders[id(items)] = known
    return map(_Order(items, known), items) if _has_many_orders(items) else items


def folded(items: Any, loop: Iterable[object]) -> Iterator[object]:
    """The order cannot matter if the loop runs to its end in one move, and changes nothing."""
    deeds, is_idle = (scheduler.moves_made(), scheduler.progress_made()), False
    is_open = scheduler.is_watching and _has_many_orders(items)
    try:
        yield from loop
        is_idle = deeds == (scheduler.moves_made(), scheduler.progress_made())
    finally:
        if is_open and not is_idle:
            _note_order_shown(items)


def next_to_pop(items: Any) -> list[object]:
    """Begins the step that pops. Empty if the set's own choice will do."""
    if not _is_open(items):
        return []
    begin_choice()
    sharing.touch(usage.whole(items, True))
    if not _has_many_orders(items):
        return []
    if len(items) > _MOST_IN_EVERY_ORDER:
        _doubt(len(items))
        return [sorted(items, key=_rank)[-scheduler.choose_afresh(2)]]
    return [sorted(items, key=_rank)[scheduler.choose_afresh(len(items))]]
