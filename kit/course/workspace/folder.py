"""Where a learner's copy of the course is, and who may write in it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from kit.base import places
from kit.base.places import STATE


def default_folder() -> Path:
    """In the team's folder that one is in, or else in the checkout or the current directory."""
    elsewhere = places.HOME if places.IS_CHECKOUT else Path.cwd()
    return (places.enclosing_root(Path.cwd()) or elsewhere) / "my-course"


def current_folder() -> Path | None:
    """The working folder that this process runs in. A kernel runs beside its notebook."""
    return places.enclosing_working_folder(Path.cwd())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One writer at a time. The system drops the lock however its holder ends."""
    with (folder / STATE / "lock").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def unused_path(folder: Path, stem: str, suffix: str) -> Path:
    paths = (folder / f"{stem}-{number}{suffix}" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))
