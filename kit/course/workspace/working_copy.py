"""Makes a learner's copy of the course, and restores a lesson in it."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kit.base import places
from kit.base.errors import KitError
from kit.base.places import START_PAGE, STATE
from kit.base.storage import write_atomically
from kit.base.words import count
from kit.course.workspace import notebooks
from kit.course.workspace.folder import current_folder, default_folder, locked, unused_path
from kit.course.workspace.notebooks import Notebook, Standing
from kit.course.workspace.overview import newer_notice, overview
from kit.course.workspace.reference import bring_reference

_TABLE_CALL = "kit.lessons()"


def choose_folder(given: Path | None) -> Path:
    if given is None:
        return current_folder() or default_folder()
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
    with _naming_errors(folder):
        _refuse_the_sources(folder)
        is_ours = not folder.exists() or not any(folder.iterdir())
        (folder / STATE).mkdir(parents=True, exist_ok=True)
        with locked(folder):
            if is_ours:  # in a folder with other files, it would hide those from git too
                (folder / ".gitignore").write_text("*\n")
            notices = _remember_teams(folder)
            standings, missing = {}, []
            for source in (lesson.notebook for lesson in places.lessons(folder)):
                copy = folder / source.name
                try:
                    standings[copy.name] = notebooks.standing(copy, source)
                    if standings[copy.name] is Standing.MISSING:
                        write_atomically(copy, notebooks.as_text(notebooks.fresh_copy(source)))
                        missing.append(copy.name)
                except KitError:
                    continue  # the overview has the reason
            bring_reference(folder)
        page = folder / START_PAGE
        standings[START_PAGE] = notebooks.standing(page, places.NOTEBOOKS / START_PAGE)
        if standings[START_PAGE] is Standing.MISSING or notebooks.is_unedited(page):
            text = notebooks.as_text(_start_page(folder))
            if not page.exists() or page.read_bytes() != text.encode():
                write_atomically(page, text)
            del standings[START_PAGE]

        with suppress(KitError):  # the start page says why
            notices += overview(folder).problems

    copied = f"Copied {count(len(missing), 'lesson')} to {folder}."
    messages = [copied if missing else f"Your copy of the course is in {folder}.", *notices]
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


def reset(folder: Path, wanted: str) -> tuple[Path, Path | None]:
    """Put the course's notebook in place of the learner's. Returns it, and the backup if any."""
    if Path(wanted.strip()).name.lower() in (START_PAGE, Path(START_PAGE).stem):
        copy, fresh = folder / START_PAGE, _start_page(folder)
    else:
        source = places.find_lesson(wanted, folder).notebook
        copy, fresh = folder / source.name, notebooks.fresh_copy(source)
    backup = None
    with _naming_errors(folder), locked(folder):
        if copy.exists():
            (folder / "backups").mkdir(exist_ok=True)
            backup = unused_path(folder / "backups", copy.stem, copy.suffix)
            shutil.copy2(copy, backup)
        write_atomically(copy, notebooks.as_text(fresh))
    return copy, backup


def _refuse_the_sources(folder: Path) -> None:
    teams = [*places.team_folders(), *places.team_folders(folder)]
    sources = [team / name for team in teams for name in ("notebooks", "data")]
    sources += [places.NOTEBOOKS, places.INCIDENTS, places.PATTERNS]
    if folder == places.HOME or any(map(folder.is_relative_to, sources)):
        raise KitError(f"{folder} is the course itself. Choose another folder for your copy.")


def _remember_teams(folder: Path) -> list[str]:
    """So that a kernel in `folder` finds them. Returns a notice for each that has gone."""
    before = places.remembered_teams(folder)
    outside = (team for team in places.team_folders() if not folder.is_relative_to(team))
    teams = list(dict.fromkeys([*before, *outside]))
    if teams != before:
        places.remember_teams(folder, teams)
    present = places.team_folders(folder)
    return [
        f"The team's folder {team} has no incidents now. If it has moved, run `kit start "
        f"{shlex.quote(str(folder))}` there. To forget it, delete {folder / places.TEAMS_FILE}."
        for team in teams
        if team not in present
    ]


def _start_page(folder: Path) -> Notebook:
    """With its table filled in, so that the page is of use before anything is run."""
    page = notebooks.fresh_copy(places.NOTEBOOKS / START_PAGE)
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
