"""Every object that the user's modules hold, as a numbered list of its parts."""

import marshal
import os
import sys
import threading
import time
import warnings
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

from kit.program.modules.anatomy import module_with_globals, parts_of
from kit.program.modules.parts import ATOMS, Parts
from kit.program.modules.reach import Reach, is_outdated, started_at
from kit.program.users_code import is_users_module


class Link(NamedTuple):
    number: int


class Reading(NamedTuple):
    """Of a clock, or a process's or a thread's id. It means nothing in the worker."""

    value: float


class Node(NamedTuple):
    parts: Parts | None  # with a Link for each object. None if it travels with the scenario
    home: str  # a module that holds it
    place: str  # what to call it in a message


@dataclass
class Snapshot:
    nodes: list[Node] = field(default_factory=list)
    modules: dict[str, int] = field(default_factory=dict)  # each one's node
    outdated: dict[str, str] = field(default_factory=dict)  # by module, a function that was edited


def links_of(parts: Parts | None) -> list[int]:
    inner = (*parts.fixed, *parts.attributes.values(), *(parts.items or ())) if parts else ()
    return [each.number for each in inner if type(each) is Link]


class Survey:
    """Takes the snapshot of the modules within reach. What it meets may widen the reach."""

    def __init__(self, reach: Reach, *, is_scheduled: bool) -> None:
        self.snapshot = Snapshot()
        self.values: list[Any] = []  # by number
        self.numbers: dict[int, int] = {}  # by id
        self._reach, self._is_scheduled = reach, is_scheduled
        self._exports = _exports(reach) if reach.modules else {}
        for name in sorted(reach.modules):
            self.snapshot.modules[name] = self._link(sys.modules[name], name, name).number
        for name in sorted(reach.modules):
            self._link(vars(sys.modules[name]), name, name)
        with warnings.catch_warnings(action="ignore"):  # pickling some objects is deprecated
            for number, value in enumerate(self.values):  # which grows meanwhile
                self.snapshot.nodes[number] = self._node(value, *self.snapshot.nodes[number][1:])

    def _link(self, value: Any, home: str, place: str) -> Any:
        if type(value) in ATOMS:
            return value
        if id(value) not in self.numbers:
            self.numbers[id(value)] = len(self.values)
            self.values.append(value)
            self.snapshot.nodes.append(Node(None, home, place))
        return Link(self.numbers[id(value)])

    def _node(self, value: Any, home: str, place: str) -> Node:
        owner = _owner(value)
        is_source = owner == "__main__" or self._reach.loaded.get(owner or "")
        if is_source and owner not in self._reach.modules:
            return Node(None, home, place)  # from a notebook, or from a test that patches
        if not owner and (export := self._exports.get(id(value))):
            return Node(Parts(export, partial(_exported, *export), is_named=True), home, place)
        parts = parts_of(value)
        if owner and is_source and isinstance(value, type | FunctionType):
            home = owner
        if parts.code and owner and is_outdated(parts.code):
            self.snapshot.outdated[home] = parts.code.co_qualname
        items = parts.items
        if items and not ATOMS.issuperset(map(type, items)):
            items = [self._link(each, home, place) for each in items]
        parts = parts._replace(
            fixed=tuple(self._link(each, home, place) for each in parts.fixed),
            attributes={
                name: self._reading(each) or self._link(each, home, _inside(place, name))
                for name, each in parts.attributes.items()
                # pytest adds these for the asserts that it rewrites, and a search has its own.
                if not (self._is_scheduled and str(name).startswith("@"))
            },
            items=items,
            code=parts.code and marshal.dumps(parts.code),
        )
        return Node(parts, home, place)

    def _reading(self, value: object) -> Reading | None:
        if type(value) is int:
            is_process = value == os.getpid() and "getpid" in self._reach.words
            return Reading(value) if is_process or value == threading.get_ident() else None
        if type(value) is float and value != round(value, 3):
            age = time.time() - started_at() + 1
            if any(0 <= now - value <= age for now in (time.time(), time.monotonic())):
                return Reading(value)
        return None


def _inside(place: str, name: str) -> str:
    return place if name == "cell_contents" else f"{place}.{name}"


def _owner(value: Any) -> str | None:
    """The module of the user's that defines it, or its class."""
    kind = type(value)
    if kind is FunctionType:
        module = module_with_globals(value.__globals__)
        name = module and module.__name__
    elif issubclass(kind, ModuleType):
        name = getattr(value, "__name__", None)
    else:
        name = (value if issubclass(kind, type) else kind).__module__
    return name if isinstance(name, str) and is_users_module(name) else None


def _exports(reach: Reach) -> dict[int, tuple[str, str]]:
    """What `from library import name` may have bound, by its id."""
    found = {}
    for module in reversed(reach.libraries()):
        members = getattr(sys.modules[module], "__dict__", {}) if module != "builtins" else {}
        for name in sorted(reach.words.intersection(members)):
            value = members[name]
            # `queue.time` is also `time.monotonic`, but not in the worker.
            is_alias = type(value) is BuiltinFunctionType and value.__name__ != name
            is_worse = (is_alias or module.startswith("_")) and id(value) in found
            if type(value) not in (*ATOMS, tuple, ModuleType) and not is_worse:
                found[id(value)] = module, name
    return found


def _exported(module: str, name: str) -> object:
    return getattr(import_module(module), name)
