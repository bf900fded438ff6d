"""`kit new`"""

import argparse
import os
from pathlib import Path

from kit.base.words import shell_line

HELP = "write a small working incident and its lesson, to turn into your own"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG", help="the incident's name, such as seat-booking")
    parser.add_argument(
        "--dir",
        type=Path,
        help="your team's folder (default: the one you are in, or the current directory)",
    )
    parser.add_argument("--number", type=int, metavar="N", help="default: after the last lesson")


def run(arguments: argparse.Namespace) -> int:
    from kit.base import places
    from kit.course.authoring.scaffold import create

    here = places.enclosing_root(Path.cwd()) or Path.cwd()
    root = Path(os.path.realpath(os.path.expanduser(arguments.dir or here)))  # noqa: PTH111
    lesson = create(arguments.slug, root, arguments.number)
    print(f"Wrote {lesson.folder}{os.sep}\nand {lesson.notebook}, with its outputs.\n")
    if root != here:
        print(f"    {shell_line('cd', root)}")
    print(f"    kit refresh {lesson.slug}    # after an edit: run it, and store its outputs")
    print(f"    kit verify {lesson.slug}     # test the lesson and its exercise")
    print(f"\nWrite over each TODO in the notebook. The guide is {places.DOCS / 'authoring.md'}.")
    return 0
