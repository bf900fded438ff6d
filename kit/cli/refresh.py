"""`kit refresh`"""

import argparse

from kit.base import places
from kit.base.errors import KitError
from kit.course.authoring.choosing import chosen_lessons
from kit.course.authoring.stored import refresh


def run(arguments: argparse.Namespace) -> int:
    for lesson in chosen_lessons(arguments.lessons):
        path = lesson.notebook
        if not (lesson.is_from_team or places.IS_CHECKOUT):
            raise KitError(f"{path.name} belongs to the installed kit. Name a lesson of your own.")
        refresh(path, lesson.folder)
        print(f"{path.name}: {path.stat().st_size / 1e6:.2f} MB", flush=True)
    return 0
