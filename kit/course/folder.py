"""Where a learner's copy of the course is, and how its files are written safely."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from kit.catalogue import places
from kit.catalogue.places import STATE


def default_folder() -> Path:
    """In the team's folder that one is in, or else in the checkout or the current directory."""
    elsewhere = places.HOME if places.IS_CHECKOUT else Path.cwd()
    return (places.enclosing_root(Path.cwd()) or elsewhere) / "my-course"


def current_folder() -> Path | None:
    """The working folder that this process runs in. A kernel runs beside its notebook."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if folder == places.HOME:  # so that tests and nbval find none, wherever the checkout is
            break
        if (folder / STATE).is_dir():
            return folder
    return None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One writer at a time. The system drops the lock however its holder ends."""
    with (folder / STATE / "lock").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def write_atomically(path: Path, text: str) -> None:
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=path.parent) as scratch:
        staged = Path(scratch, path.name)
        with staged.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(path)


def unused_path(folder: Path, stem: str, suffix: str) -> Path:
    paths = (folder / f"{stem}-{number}{suffix}" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))
