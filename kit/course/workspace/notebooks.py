"""The course's notebooks, and a learner's copies of them."""

import hashlib
import json
import os
from enum import Enum, auto
from pathlib import Path
from typing import Any

from kit.base.errors import KitError
from kit.base.storage import refuse_newer
from kit.course.workspace.reference import relink_lesson
from kit.program.source.files import read_notebook_text

_STAMP = "postmortem_kit"  # in a copy's metadata: which version of the lesson it was made from
_FORMAT = 1

type Notebook = dict[str, Any]


class Standing(Enum):
    MISSING = auto()
    CURRENT = auto()
    OUTDATED = auto()
    FOREIGN = auto()  # unreadable, or not a copy that the kit made


def fresh_copy(source: Path) -> Notebook:
    """The course's notebook with no outputs, since those give the answers away."""
    notebook = _read(source)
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
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def standing(copy: Path, source: Path) -> Standing:
    if not os.path.lexists(copy):
        return Standing.MISSING
    notebook = _read(copy)
    refuse_newer(copy, notebook and notebook["metadata"].get(_STAMP), _FORMAT)
    if (origin := _origin(notebook)) is None:
        return Standing.FOREIGN
    return Standing.CURRENT if origin == _origin(fresh_copy(source)) else Standing.OUTDATED


def is_unedited(copy: Path) -> bool:
    """Running a notebook and saving it is no edit."""
    notebook = _read(copy)
    return notebook is not None and _origin(notebook) == _fingerprint(notebook)


def _origin(notebook: Notebook | None) -> str | None:
    match notebook and notebook["metadata"].get(_STAMP):
        case {"format": 1, "copy_of": str(fingerprint)}:
            return fingerprint
    return None


def _fingerprint(notebook: Notebook) -> str:
    cells = [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]
    # JupyterLab adds an empty cell when the last one is run.
    return hashlib.sha256(ascii([cell for cell in cells if cell[1]]).encode()).hexdigest()[:16]


def _read(path: Path) -> Notebook | None:
    try:
        notebook: Notebook = json.loads(read_notebook_text(path))
        _fingerprint(notebook)
        return notebook if isinstance(notebook["metadata"], dict) else None
    except (KitError, ValueError, KeyError, TypeError, RecursionError):
        return None
