"""Which lessons an author means on the command line."""

from collections.abc import Sequence
from pathlib import Path

from kit.base import places
from kit.base.errors import KitError
from kit.base.places import LessonFiles


def chosen_lessons(words: Sequence[str]) -> list[LessonFiles]:
    """Each word is a number, a slug or a path. With none, all those of the folder one is in."""
    if words:
        return [_one(word) for word in words]
    root = places.enclosing_root(Path.cwd())
    found = [each for each in places.lessons() if each.notebook.parent.parent == root]
    if not found:
        raise KitError(
            "There is no lesson here. Go to the folder that has your notebooks/ and data/, "
            "or start one with `kit new SLUG`."
        )
    return found


def _one(word: str) -> LessonFiles:
    path = Path(word)
    if path.suffix != ".ipynb" or not path.is_file():
        return places.find_lesson(word)
    path = path.parent.resolve() / path.name
    for lesson in places.lessons(path.parent):
        if lesson.notebook == path:
            return lesson
    raise KitError(
        f"{word} is not a lesson's source. That is notebooks/NN-SLUG.ipynb, "
        "in a folder that also has data/incidents/SLUG/incident.toml."
    )
