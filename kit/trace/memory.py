"""Weak memory: which store a load saw, and what would have kept it from missing one."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from kit.base.errors import KitError
from kit.trace.source import Location


class Memory(Enum):
    """The rules that decide which store an atomic load may see."""

    C11 = auto()
    TSO = auto()  # x86's store buffers
    SC = auto()  # sequential consistency: always the newest

    def __str__(self) -> str:
        return self.name.lower()

    @classmethod
    def named(cls, name: object) -> "Memory":
        for memory in cls:
            if name == str(memory):
                return memory
        raise KitError(f'memory must be "c11", "tso" or "sc", not {name!r}.')


@dataclass(frozen=True)
class Store:
    """One value of an atomic variable. The value that it started with has no thread or step."""

    value: str
    thread: str | None = None
    step: int | None = None


@dataclass(frozen=True)
class Missed:
    """An access that acts as if a store, made before it, had not arrived yet.

    A read sees `source`. A write lands just after `source`, and so under `newest`.
    """

    source: Store
    newest: Store
    is_possible_on_x86: bool  # the run as a whole, up to and including this access
    count: int = 1  # of the stores after `source`, `newest` among them


@dataclass(frozen=True)
class History:
    """An atomic variable's stores, oldest first, in the order on which all threads agree."""

    variable: str
    stores: tuple[Store, ...]
    oldest_visible: tuple[tuple[str, int], ...]  # each thread may read that store, or a later one


class Order(StrEnum):
    RELAXED, ACQUIRE, RELEASE, ACQ_REL, SEQ_CST = auto(), auto(), auto(), auto(), auto()


class Operation(Enum):
    LOAD, STORE, UPDATE = auto(), auto(), auto()


@dataclass(frozen=True)
class Change:
    """Part of a remedy: a stronger order for one operation, a seq_cst fence after it, or both."""

    location: Location
    operation: Operation
    declared: Order
    order: Order
    adds_fence: bool
