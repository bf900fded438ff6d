"""What holds for every file that the kit stores. docs/formats.md lists them."""

import os
import tempfile
from pathlib import Path

from kit.base.errors import KitError


def write_atomically(path: Path, content: str | bytes) -> None:
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=path.parent) as scratch:
        staged = Path(scratch, path.name)
        with staged.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(path)


def refuse_newer(name: object, content: object, known: int) -> None:
    """Comes before `content` is checked, or a newer file would be taken for a damaged one."""
    match content:
        case {"format": int(version)} if version > known:
            raise KitError(
                f"{name} has format {version}, but this kit reads {known}. "
                "It is for a newer kit, so update this one."
            )
