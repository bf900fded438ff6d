"""`kit reset`"""

import argparse

from kit.cli.start import add_folder

HELP = "restore one lesson in your working folder, and keep a backup of yours"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lesson", metavar="LESSON", help="its number, its slug or its file name")
    add_folder(parser)


def run(arguments: argparse.Namespace) -> int:
    from kit.course.workspace.working_copy import existing_folder, reset

    copy, backup = reset(existing_folder(arguments.folder), arguments.lesson)
    print(f"Restored {copy}.")
    if backup:
        print(f"Yours is kept as {backup}.")
        print("If it is open in JupyterLab, choose File > Reload Notebook from Disk.")
    return 0
