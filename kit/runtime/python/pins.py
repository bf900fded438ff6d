"""Keeps objects alive while the scheduler remembers them, so that no id is reused."""

import sys

from kit.runtime.python.fields import OBJECT_BYTES, object_address
from kit.runtime.scheduler import scheduler

pinned: dict[int, object] = {}
owners: dict[int, int] = {}  # the id of an instance, by that of its `__dict__`


def pin(value: object) -> None:
    pinned[id(value)] = value


def release_dead_objects() -> None:
    """Finalizers then run just before the thread's next shared access, which looks on time."""
    while dead := [key for key in pinned if sys.getrefcount(pinned[key]) == 2]:
        for key in dead:
            if key in pinned:
                scheduler.forget_object(object_address(key), OBJECT_BYTES)
                owners.pop(key, None)
                del pinned[key]
