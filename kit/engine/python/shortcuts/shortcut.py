"""What the shortcuts have in common.

The library's own locking multiplies the executions, until a search of a few threads cannot finish.
A shortcut covers ordinary use only. When the program does anything else with it, the search starts
again with the library's source in its place.
"""

import sys
from collections.abc import Iterable
from itertools import count
from typing import Any, ClassVar, NoReturn, Self

from kit.engine.c.scheduler import need, uses
from kit.engine.protocol.exchange import Feature
from kit.engine.python.access import sharing
from kit.engine.python.stdlib import primitives
from kit.engine.python.stdlib.primitives import Primitive

_IN_EVERY_CLASS = frozenset(vars(type("Plain", (), {}))) | {"__init__", "__repr__", "__str__"}
_ages = count()


class Shortcut(Primitive):
    SOURCE: ClassVar[Feature]
    OVERRIDABLE: ClassVar[frozenset[str]] = frozenset()  # it calls these where the source does
    _overrides_too_much: ClassVar[bool] = False  # which matters only once it has an instance

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if cls._overrides_too_much:
            cls._give_way()
        if not sharing.is_plain:
            sharing.interrupt_built_in(sys._getframe())  # the real class is written in Python
        return super().__new__(cls)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not cls.__module__.startswith(__package__):
            ours = next(base for base in cls.__mro__ if base.__module__.startswith(__package__))
            added = (vars(base) for base in cls.__mro__ if base not in ours.__mro__)
            names = set[str]().union(*added) - _IN_EVERY_CLASS - cls.OVERRIDABLE
            cls._overrides_too_much = not names.isdisjoint(dir(ours))

    @classmethod
    def _give_way(cls, *ignored: object) -> NoReturn:
        need(cls.SOURCE)
        raise AssertionError("a shortcut is in use beside its source")

    @classmethod
    def _stand_for(cls, real: object, *, shares: Iterable[str] = ()) -> None:
        """Gives way at any use of what `real` has and it lacks, unless it `shares` that."""
        own = {name for base in cls.__mro__ if issubclass(base, Primitive) for name in vars(base)}
        for name in set(dir(real)) - own - set(shares):
            if not name.startswith("__"):
                setattr(cls, name, property(cls._give_way, cls._give_way, cls._give_way))

    def __reduce__(self) -> NoReturn:
        self._give_way()  # a copy of the real one shares its lock

    def _prepared_key(self) -> int:
        """The real one has a lock of its own, which a fork or a finalizer may find held."""
        key = super()._prepared_key()
        if key < primitives.suspect_below:
            self._give_way()
        return key

    def _wait_again(self, timeout: int) -> None:
        """The source would wait only for what is left, which late timeouts can tell."""
        if timeout > 0 and uses(Feature.LATE_TIMEOUTS):
            self._give_way()


def hash_by_age(kind: type) -> None:
    """For a real class. An address would order a set of them differently in a replay."""

    def age(self: object) -> int:
        own = object.__getattribute__(self, "__dict__")
        return int(own.setdefault("__age__", next(_ages)))

    kind.__hash__ = age  # type: ignore[assignment]
