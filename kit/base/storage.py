"""What holds for every file that the kit stores. docs/formats.md lists them."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kit.base.errors import KitError


def write_atomically(path: Path, content: str | bytes) -> None:
    """All of it or nothing, even on a full disk. A file that was there keeps its mode."""
    try:
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=path.parent) as scratch:
            staged = Path(scratch, path.name)
            with staged.open("wb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(path, staged)
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            staged.replace(path)
    except OSError as error:  # which names the scratch folder, or no file at all
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextmanager
def naming_errors(attempt: str) -> Iterator[None]:
    """Turns an error of the system's into one line: "Cannot `attempt`: why"."""
    try:
        yield
    except OSError as error:
        raise KitError(f"Cannot {attempt}: {cause_of(error, attempt)}.") from None


def cause_of(error: OSError, said: str = "") -> str:
    """With its file, if it has one that is not in what was `said` already."""
    where = f" ({error.filename})" if str(error.filename or "") not in said else ""
    return f"{error.strerror or error}{where}"


def refuse_newer(name: object, content: object, known: int) -> None:
    """Comes before `content` is checked, or a newer file would be taken for a damaged one."""
    match content:
        case {"format": int(version)} if version > known:
            raise KitError(
                f"{name} has format {version}, but this kit reads {known}. "
                "It is for a newer kit, so update this one."
            )
