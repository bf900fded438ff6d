"""Where a learner's copy of the course is, and how its files are written safely."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
DEFAULT_FOLDER = CHECKOUT / "my-course"
STATE = ".kit-course"  # marks a working folder, and holds the kit's own files in it


def current_folder() -> Path | None:
    """The working folder that this process runs in. A kernel runs beside its notebook."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if folder == CHECKOUT:  # so that tests and nbval find none, wherever the checkout is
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
