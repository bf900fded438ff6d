"""Writes a new incident and its executed lesson, from the one in data/template."""

import datetime
import os
import re
import shutil
import tempfile
from pathlib import Path
from string import Template

from kit.base import places
from kit.base.errors import KitError
from kit.base.places import LessonFiles
from kit.course.authoring.stored import refresh

_TEMPLATE = places.HOME / "data" / "template"
_SLUG = re.compile(r"(?=.{1,60}$)[a-z][a-z0-9]*(-[a-z0-9]+)*")
_FIRST_FOR_TEAMS = 50  # so that the kit's later lessons do not take a team's numbers


def create(slug: str, root: Path, number: int | None = None) -> LessonFiles:
    """Writes all of it under `root`, or nothing."""
    if not _SLUG.fullmatch(slug):
        raise KitError(
            f"{slug!r} cannot be a slug. Use up to 60 characters: a letter, and then letters "
            "from a to z, digits and single hyphens, as in seat-booking."
        )
    if not places.IS_CHECKOUT and root.is_relative_to(places.HOME):
        raise KitError(f"{root} is inside the installed kit. Choose a folder of your own.")
    try:
        folder = places.incidents_in(root) / slug
        _refuse_to_overwrite(slug, root)
        notebook = root / "notebooks" / f"{_free_number(root, number):02}-{slug}.ipynb"
        lesson = LessonFiles(slug, notebook, folder, root != places.HOME)
        with tempfile.TemporaryDirectory(prefix="kit-new-") as scratch:
            _publish(_draft(lesson, Path(scratch)), lesson)
    except OSError as error:
        raise KitError(f"Cannot write in {root}: {error.strerror} ({error.filename}).") from None
    return lesson


def _refuse_to_overwrite(slug: str, root: Path) -> None:
    paths = [places.incidents_in(root) / slug, *root.glob(f"notebooks/[0-9][0-9]-{slug}.ipynb")]
    if taken := next(filter(os.path.lexists, paths), places.incident_folders(root).get(slug)):
        raise KitError(f"{taken} exists, so nothing was written. Choose another slug.")


def _free_number(root: Path, wanted: int | None) -> int:
    notebooks = [each.notebook for each in places.lessons(root)]
    notebooks += root.glob("notebooks/[0-9][0-9]-*.ipynb")
    taken = {int(path.name[:2]): path.name for path in notebooks}
    if wanted is None:
        first = 0 if root == places.HOME else _FIRST_FOR_TEAMS
        wanted = max([first, *(number + 1 for number in taken)])
    if not 0 <= wanted <= 99:
        raise KitError(f"A lesson's number is from 0 to 99, not {wanted}. Give one with --number.")
    if wanted in taken:
        raise KitError(f"{taken[wanted]} has the number {wanted}. Give another with --number.")
    return wanted


def _draft(lesson: LessonFiles, scratch: Path) -> LessonFiles:
    """The lesson, run in a team folder of its own."""
    notebook = scratch / "notebooks" / lesson.notebook.name
    folder = places.incidents_in(scratch) / lesson.slug
    values = {
        "slug": lesson.slug,
        "title": lesson.slug.replace("-", " ").capitalize(),
        "number": int(lesson.number),
        "date": datetime.date.today().isoformat(),
    }
    incident = _TEMPLATE / "incident"
    targets = {_TEMPLATE / "lesson.ipynb": notebook}
    for path in incident.rglob("*"):
        if path.suffix in (".toml", ".c", ".py"):
            targets[path] = folder / path.relative_to(incident)
    for path, target in targets.items():  # not copied, as an installed kit's files are read-only
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(Template(path.read_text("utf-8")).substitute(values), "utf-8")
    refresh(notebook)
    return LessonFiles(lesson.slug, notebook, folder, is_from_team=True)


def _publish(draft: LessonFiles, lesson: LessonFiles) -> None:
    lesson.notebook.parent.mkdir(parents=True, exist_ok=True)
    lesson.folder.mkdir(parents=True)  # fails if another `kit new` came first
    try:
        shutil.copytree(draft.folder, lesson.folder, dirs_exist_ok=True)
        with lesson.notebook.open("xb") as file:
            file.write(draft.notebook.read_bytes())
    except BaseException:
        shutil.rmtree(lesson.folder, ignore_errors=True)
        raise
