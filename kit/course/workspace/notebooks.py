"""The course's notebooks, and a learner's copies of them."""

import hashlib
import json
import os
import re
from enum import Enum, auto
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from kit.base.errors import KitError
from kit.base.storage import refuse_newer
from kit.course.workspace.reference import relink_lesson
from kit.program.source.files import read_notebook_text

_STAMP = "postmortem_kit"  # in a copy's metadata: which version of the lesson it was made from
_FORMAT = 1

_LINK = re.compile(r"(\]\(\s*<?|\]: *<?)([^\s)>#/][^\s)>#]*)")

type Notebook = dict[str, Any]


class Standing(Enum):
    MISSING = auto()
    CURRENT = auto()
    OUTDATED = auto()
    FOREIGN = auto()  # unreadable, or not a copy that the kit made


def fresh_copy(source: Path) -> Notebook:
    """The course's notebook with no outputs, since those give the answers away."""
    notebook = read(source)
    if notebook is None:
        raise KitError(f"{source} is not a notebook. Restore it with git.")
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
        else:
            cell["source"] = relink_lesson("".join(cell["source"])).splitlines(keepends=True)
    notebook["metadata"][_STAMP] = {"format": _FORMAT, "copy_of": _fingerprint(notebook)}
    return notebook


def as_text(notebook: Notebook) -> str:
    text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace").decode()  # a cell may hold half of a character


def standing(copy: Path, source: Path) -> Standing:
    if not os.path.lexists(copy):
        return Standing.MISSING
    notebook = read(copy)
    refuse_newer(copy, notebook and notebook["metadata"].get(_STAMP), _FORMAT)
    if (origin := _origin(notebook)) is None:
        return Standing.FOREIGN
    return Standing.CURRENT if origin == _origin(fresh_copy(source)) else Standing.OUTDATED


def is_unedited(copy: Path) -> bool:
    """Running a notebook and saving it is no edit."""
    notebook = read(copy)
    return notebook is not None and _origin(notebook) == _fingerprint(notebook)


def was_run(copy: Path) -> bool:
    notebook = read(copy)
    return notebook is not None and any(cell.get("outputs") for cell in notebook["cells"])


def for_a_subfolder(copy: Path) -> str | bytes:
    """The file's content, with its links to the files around it made to work one folder down."""

    def relink(link: re.Match[str]) -> str:
        is_local = os.path.lexists(copy.parent / unquote(link[2]))
        return f"{link[1]}../{link[2]}" if is_local else link[0]

    if (notebook := read(copy)) is None:
        return copy.read_bytes()
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = _LINK.sub(relink, "".join(cell["source"])).splitlines(keepends=True)
    return as_text(notebook)


def _origin(notebook: Notebook | None) -> str | None:
    match notebook and notebook["metadata"].get(_STAMP):
        case {"format": 1, "copy_of": str(fingerprint)}:
            return fingerprint
    return None


def _fingerprint(notebook: Notebook) -> str:
    cells = [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]
    # JupyterLab adds an empty cell when the last one is run.
    return hashlib.sha256(ascii([cell for cell in cells if cell[1]]).encode()).hexdigest()[:16]


def read(path: Path) -> Notebook | None:
    try:
        notebook: Notebook = json.loads(read_notebook_text(path))
        _fingerprint(notebook)
        return notebook if isinstance(notebook["metadata"], dict) else None
    except (KitError, ValueError, KeyError, TypeError, RecursionError):
        return None
