"""`kit progress`"""

import argparse

from kit.cli.start import add_folder

HELP = "list the lessons, and what you have done in each"


def configure(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)


def run(arguments: argparse.Namespace) -> int:
    from kit.course.workspace.overview import overview
    from kit.course.workspace.working_copy import existing_folder

    print(overview(existing_folder(arguments.folder)))
    return 0
