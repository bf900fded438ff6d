"""Makes a learner's copy of the course, and restores a lesson in it."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kit.course import notebooks
from kit.course.folder import (
    CHECKOUT,
    DEFAULT_FOLDER,
    STATE,
    current_folder,
    locked,
    unused_path,
    write_atomically,
)
from kit.course.notebooks import START_PAGE, Notebook, Standing
from kit.course.overview import newer_notice, overview
from kit.trace.errors import KitError
from kit.view.wording import count

_TABLE_CALL = "kit.lessons()"


def choose_folder(given: Path | None) -> Path:
    if given is None:
        return current_folder() or DEFAULT_FOLDER
    return Path(os.path.realpath(os.path.expanduser(given)))  # noqa: PTH111 (never raises)


def existing_folder(given: Path | None) -> Path:
    folder = choose_folder(given)
    with _naming_errors(folder):
        if not (folder / STATE).is_dir():
            raise KitError(
                f"{folder} holds no copy of the course. Make one with `kit start`, "
                "or name the folder that has yours."
            )
    return folder


def prepare(folder: Path) -> list[str]:
    """Copy the notebooks that `folder` lacks. Returns what to tell the learner."""
    if folder == CHECKOUT or folder.is_relative_to(notebooks.NOTEBOOKS):
        raise KitError(f"{folder} is the course itself. Choose another folder for your copy.")
    names = notebooks.lesson_names()
    with _naming_errors(folder):
        is_ours = not folder.exists() or not any(folder.iterdir())
        (folder / STATE).mkdir(parents=True, exist_ok=True)
        with locked(folder):
            if is_ours:  # in a folder with other files, it would hide those from git too
                (folder / ".gitignore").write_text("*\n")
            standings = {name: notebooks.standing(folder / name) for name in (*names, START_PAGE)}
            missing = [name for name in names if standings[name] is Standing.MISSING]
            for name in missing:
                write_atomically(folder / name, notebooks.as_text(notebooks.fresh_copy(name)))
        page = folder / START_PAGE
        if standings[START_PAGE] is Standing.MISSING or notebooks.is_unedited(page):
            text = notebooks.as_text(_start_page(folder))
            if not page.exists() or page.read_bytes() != text.encode():
                write_atomically(page, text)
            del standings[START_PAGE]

    copied = f"Copied {count(len(missing), 'lesson')} to {folder}."
    messages = [copied if missing else f"Your copy of the course is in {folder}."]
    ending = "" if folder == choose_folder(None) else f" {shlex.quote(str(folder))}"
    for name, standing in standings.items():
        if standing is Standing.OUTDATED:
            messages.append(newer_notice(name, ending))
        elif standing is Standing.FOREIGN:
            messages.append(
                f"{name} is damaged or is not a copy that the kit made, so it was left alone. "
                f"`kit reset {Path(name).stem}{ending}` replaces it, and keeps a backup."
            )
    return messages


def reset(folder: Path, name: str) -> Path | None:
    """Put the course's notebook in place of the learner's. Returns the backup, if there was one."""
    fresh = _start_page(folder) if name == START_PAGE else notebooks.fresh_copy(name)
    copy, backup = folder / name, None
    with _naming_errors(folder), locked(folder):
        if copy.exists():
            (folder / "backups").mkdir(exist_ok=True)
            backup = unused_path(folder / "backups", copy.stem, copy.suffix)
            shutil.copy2(copy, backup)
        write_atomically(copy, notebooks.as_text(fresh))
    return backup


def _start_page(folder: Path) -> Notebook:
    """With its table filled in, so that the page is of use before anything is run."""
    page = notebooks.fresh_copy(START_PAGE)
    try:
        table = overview(folder)
        data = {"text/html": table._repr_html_(), "text/plain": repr(table)}
    except KitError as error:  # the lessons themselves may still work
        data = {"text/plain": str(error)}
    for cell in page["cells"]:
        if cell["cell_type"] == "code" and _TABLE_CALL in "".join(cell["source"]):
            cell["outputs"] = [{"output_type": "display_data", "metadata": {}, "data": data}]
    return page


@contextmanager
def _naming_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KitError(
            f"Cannot use {folder} as a working folder: {error.strerror} ({error.filename})."
        ) from None
