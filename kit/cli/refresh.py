"""`kit refresh`"""

import argparse

HELP = "run the lessons that you are writing, and store their outputs"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lessons",
        nargs="*",
        metavar="LESSON",
        help="its number, its slug or its path (default: all those of the folder you are in)",
    )


def run(arguments: argparse.Namespace) -> int:
    from kit.base import places
    from kit.base.errors import KitError
    from kit.course.authoring.choosing import chosen_lessons
    from kit.course.authoring.stored import refresh

    for lesson in chosen_lessons(arguments.lessons):
        path = lesson.notebook
        if not (lesson.is_from_team or places.IS_CHECKOUT):
            raise KitError(f"{path.name} belongs to the installed kit. Name a lesson of your own.")
        refresh(path)
        print(f"{path.name}: {path.stat().st_size / 1e6:.2f} MB", flush=True)
    return 0
