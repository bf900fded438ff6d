"""`id(a) < id(b)` and `hash(a) < hash(b)`, which differ in each real run, and ids that recur."""

import operator
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.python.access import lifetimes, pins, sharing, usage
from kit.engine.python.inputs import set_orders
from kit.engine.python.loading import sources

_MOST_IN_EVERY_ORDER = 5

_ascending: list[int] = []  # those that have been compared, in the order that the search chose


def _rank(number: int) -> None:
    if number in _ascending:
        return
    places = 1
    if set_orders.are_searched:
        set_orders.begin_choice()
        sharing.touch(usage.whole(_ascending, True))
        if number in _ascending:  # another thread came first
            return
        places = len(_ascending) + 1
        if places > _MOST_IN_EVERY_ORDER:
            scheduler.doubt(b"compared more addresses or hashes than the search can put in order")
            places = 1
    scheduler.note_hashes(False)
    _ascending.insert(len(_ascending) - scheduler.choose(places), int(number))


def _comparison(holds: Callable[[int, int], bool]) -> Any:
    def compare(self: "Arbitrary", other: object) -> Any:
        if type(other) is not Arbitrary or self == other or not scheduler.is_watching:
            return getattr(int, f"__{holds.__name__}__")(self, other)
        _rank(self)
        _rank(other)
        return holds(_ascending.index(self), _ascending.index(other))

    return compare


class Arbitrary(int):
    """A number that the system chose. Only its order beside another is left to the search."""

    __slots__ = ()
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return int, (int(self),)


def address_of(value: object, /) -> int:
    number = arbitrary(id(value))
    is_pinned = not (pins.are_off or pins.c_counts_references)
    if type(number) is not Arbitrary or not is_pinned or not _is_called_by_user():
        return number
    if number not in pins.ids_shown:
        pins.pin(value)
        pins.ids_shown[id(value)] = number, (size := type(value).__basicsize__)
        _doubt_if_id_may_be_old(size)
    return pins.ids_shown[number][0]


def _doubt_if_id_may_be_old(size: int) -> None:
    """Here no id comes twice, but CPython gives a new object the place of one that has gone."""
    if lifetimes.matter:
        sharing.prepare()
    elif sum(map(_is_kept, pins.ids_shown.values())) > 1:
        pins.release_dead_objects()
    dead = {int(shown[0]) for shown in pins.ids_of_dead}
    _ascending[:] = (number for number in _ascending if number not in dead)
    pins.ids_of_dead[:] = filter(_is_kept, pins.ids_of_dead)
    if any(size == other for _, other in pins.ids_of_dead):
        scheduler.doubt(b"kept the id of an object that has gone, which another object may get")


def _is_kept(shown: tuple[int, int]) -> bool:
    return sys.getrefcount(shown[0]) > 2 + (id(shown[0]) in pins.pinned)


def _caller() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(sources.MODELS):
        frame = frame.f_back
    return frame


def _is_called_by_user() -> bool:
    return _caller().f_code.co_filename in sources.shown


def arbitrary(number: int) -> int:
    """The standard library uses such numbers only as keys, and a plain one is far quicker."""
    frame = _caller()
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    is_standard = (
        package in sys.stdlib_module_names and frame.f_code.co_filename not in sources.shown
    )
    return number if is_standard or not scheduler.is_watching else Arbitrary(number)
