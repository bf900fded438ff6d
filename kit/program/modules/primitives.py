"""Locks, queues and the like. The worker's are stand-ins, so only what both kinds show counts."""

import os
from functools import lru_cache, partial
from importlib import import_module
from types import FunctionType
from typing import Any

from kit.program.modules.parts import Parts
from kit.program.users_code import is_users_module

_MODULES = ("threading", "_thread", "queue", "_queue", "logging", "random", "concurrent")
_STAND_INS = "kit.engine.python."
_IN_BOTH = frozenset({"_target", "_args", "_kwargs", "_parties", "_action", "_max_workers"})
_QUEUES = ("Queue", "LifoQueue", "PriorityQueue")

SPARE_WORKERS = 4  # what a pool has by default, over the number of processors
USUAL_WORKERS = min(32, (os.cpu_count() or 1) + SPARE_WORKERS)  # the model has its own default


def is_primitive(value: object) -> bool:
    kind: Any = type(value)
    return bool(_name_of(kind))


def primitive_parts(value: Any) -> Parts:
    kind: Any = type(value)
    name = _name_of(kind)
    state: object = None
    making: tuple[Any, ...] | None = None
    if name in ("Lock", "RLock"):
        state = value.locked() if hasattr(value, "locked") else repr(value).startswith("<locked")
        making = (_new, name) if not state else None
    elif name == "Condition":
        making = (_new, name, value._lock)
    elif name == "Event":
        making = (_new_event, state := value.is_set())
    elif name in ("Semaphore", "BoundedSemaphore"):
        # A stand-in does not show its permits, so it never has the same.
        permits = vars(value).get("_value")
        making = (_new_semaphore, name, vars(value).get("_initial_value", permits), permits)
    elif name in _QUEUES:
        state = value.qsize()
        making = (_new_queue, name, value.maxsize, *vars(value).get("queue", ()))
    elif name == "SimpleQueue":
        state = value.qsize()
    elif name == "local":
        making = (_new, name)
    elif name == "Logger":
        making = (_logger, value.name)
    elif name == "Random" and getattr(value, "_is_seeded", True):
        state = _Seed(value.getstate())
        making = (partial(_new_generator, state),)
    attributes = _own_attributes(value, kind)
    if is_users_module(kind.__module__):
        state = None if name == "Random" else state
        return Parts(kind.__name__, None, (kind,), attributes, state=state, has_more=True)
    make, *fixed = making or (None,)
    return Parts(name, make, tuple(fixed), attributes, state=state, has_more=True)


class _Seed(tuple[Any, ...]):
    """A stand-in with no seed tries every number, so it does for any state."""

    def __ne__(self, other: object) -> bool:
        return other is not None and super().__ne__(other)


@lru_cache(1024)
def _name_of(kind: type) -> str:
    for base in kind.__mro__:
        module = str(base.__module__)
        if module.partition(".")[0] in _MODULES or module.startswith(_STAND_INS):
            name = {"lock": "Lock", "_local": "local"}.get(base.__name__, base.__name__)
            if not name.startswith("_") and not issubclass(base, BaseException | tuple):
                return name
    return ""


def _own_attributes(value: object, kind: Any) -> dict[str, Any]:
    """Those that the user gave it, and the few that mean the same to a stand-in."""
    inner = _names_used_by(kind) - _IN_BOTH
    return {
        name: each
        for name, each in getattr(value, "__dict__", {}).items()
        if name not in inner or (type(each) is FunctionType and hasattr(kind, name))
        if name != "_max_workers" or each != USUAL_WORKERS
    }


@lru_cache(1024)
def _names_used_by(kind: type) -> frozenset[str]:
    bases = (base for base in kind.__mro__ if not is_users_module(base.__module__))
    methods = (each for base in bases for each in vars(base).values() if type(each) is FunctionType)
    return frozenset(name for method in methods for name in method.__code__.co_names)


# These run in the worker, whose modules hold the stand-ins.


def threading_class(name: str) -> Any:
    return getattr(import_module("threading"), name)


def _new(name: str, *args: object) -> Any:
    return threading_class(name)(*args)


def _new_event(is_set: bool) -> object:
    event = _new("Event")
    if is_set:
        event.set()
    return event


def _new_semaphore(name: str, most: int, permits: int) -> object:
    semaphore = _new(name, most)
    for _ in range(most - permits):
        semaphore.acquire()
    return semaphore


def _new_queue(name: str, maxsize: int, *items: object) -> object:
    queue = getattr(import_module("queue"), name)(maxsize)
    for item in items:
        queue.put_nowait(item)
    return queue


def _logger(name: str) -> object:
    return import_module("logging").getLogger(name)


def _new_generator(state: tuple[Any, ...]) -> object:
    generator = import_module("random").Random()
    generator.setstate(state)
    return generator
