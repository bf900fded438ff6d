"""What a learner has done, kept in their working folder. Anywhere else nothing is recorded."""

import json
import sys
from pathlib import Path
from typing import Literal

from kit.base.errors import KitError
from kit.base.places import STATE
from kit.base.storage import naming_errors, refuse_newer, write_atomically
from kit.course.workspace.folder import current_folder, locked, unused_path

FORMAT = 1

type Kind = Literal["predicted", "broke", "fixed"]
type Record = dict[str, dict[str, list[str]]]
"""By slug and then by kind, each distinct detail, such as a question's id."""


def progress_file(folder: Path) -> Path:
    return folder / STATE / "progress.json"


def record(slug: str, kind: Kind, detail: str = "") -> None:
    """Never raises: a lesson must go on even if its progress cannot be kept."""
    try:
        if (folder := current_folder()) is None:
            return
        with locked(folder):
            lessons = _read_or_set_aside(progress_file(folder))
            details = lessons.setdefault(str(slug), {}).setdefault(str(kind), [])
            if str(detail) not in details:
                details.append(str(detail))
                content = json.dumps({"format": FORMAT, "lessons": lessons}, indent=1)
                write_atomically(progress_file(folder), content + "\n")
    except (OSError, KitError) as error:
        print(f"Your progress was not saved. {error}", file=sys.stderr)


def read(folder: Path) -> Record:
    path = progress_file(folder)
    with naming_errors(f"use the progress file {path}"):
        # Writes are atomic, so only a repair needs the lock, and a read-only folder can be read.
        if (lessons := _read(path)) is not None:
            return lessons
        with locked(folder):
            return _read_or_set_aside(path)


def _read_or_set_aside(path: Path) -> Record:
    if (lessons := _read(path)) is not None:
        return lessons
    aside = path.rename(unused_path(path.parent, "progress-damaged", ".json"))
    print(
        f"The progress file was damaged, so progress starts afresh. It is kept as {aside}.",
        file=sys.stderr,
    )
    return {}


def _read(path: Path) -> Record | None:
    """None if the file is damaged."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError):
        return None
    refuse_newer(path, content, FORMAT)
    match content:
        case {"format": 1, "lessons": dict(lessons)} if all(map(_is_lesson, lessons.values())):
            return lessons
    return None


def _is_lesson(kinds: object) -> bool:
    return isinstance(kinds, dict) and all(
        isinstance(details, list) and all(isinstance(each, str) for each in details)
        for details in kinds.values()
    )
