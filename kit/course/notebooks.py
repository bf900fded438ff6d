"""The course's notebooks, and a learner's copies of them."""

import hashlib
import json
import os
from enum import Enum, auto
from pathlib import Path
from typing import Any

from kit.course.folder import CHECKOUT
from kit.trace.errors import KitError

NOTEBOOKS = CHECKOUT / "notebooks"
START_PAGE = "start-here.ipynb"
_STAMP = "postmortem_kit"  # in a copy's metadata: which version of the lesson it was made from
_FORMAT = 1

type Notebook = dict[str, Any]


class Standing(Enum):
    MISSING = auto()
    CURRENT = auto()
    OUTDATED = auto()
    FOREIGN = auto()  # unreadable, or not a copy that the kit made


def lesson_names() -> list[str]:
    names = sorted(path.name for path in NOTEBOOKS.glob("[0-9][0-9]-*.ipynb"))
    if not names:
        raise KitError(f"{NOTEBOOKS} has no lessons. The course needs a checkout of the project.")
    return names


def slug_of(name: str) -> str:
    return name.removesuffix(".ipynb").partition("-")[2]


def find(wanted: str) -> str:
    """The file name of the notebook that has this number, slug, name or path."""
    stem = Path(wanted.strip()).name.lower().removesuffix(".ipynb")
    names = [*lesson_names(), START_PAGE]
    for name in names:
        aliases = () if name == START_PAGE else (name[:2], str(int(name[:2])), slug_of(name))
        if stem in (name.removesuffix(".ipynb"), *aliases):
            return name
    known = ", ".join(name.removesuffix(".ipynb") for name in names)
    raise KitError(f"There is no lesson {wanted!r}. There are: {known}.")


def fresh_copy(name: str) -> Notebook:
    """The course's notebook with no outputs, since those give the answers away."""
    notebook = _read(NOTEBOOKS / name)
    if notebook is None:
        raise KitError(f"{NOTEBOOKS / name} is not a notebook. Restore it with git.")
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    notebook["metadata"][_STAMP] = {"format": _FORMAT, "copy_of": _fingerprint(notebook)}
    return notebook


def as_text(notebook: Notebook) -> str:
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def standing(copy: Path) -> Standing:
    if not os.path.lexists(copy):
        return Standing.MISSING
    if (origin := _origin(_read(copy))) is None:
        return Standing.FOREIGN
    return Standing.CURRENT if origin == _origin(fresh_copy(copy.name)) else Standing.OUTDATED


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
        notebook: Notebook = json.loads(path.read_bytes())
        _fingerprint(notebook)
        return notebook if isinstance(notebook["metadata"], dict) else None
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None
