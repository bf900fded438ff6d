"""`kit reset`"""

import argparse

from kit.cli.start import add_folder

HELP = "restore one lesson in your working folder, and keep a backup of yours"
_IF_OPEN = """If it is open in JupyterLab, its tab may hold later edits. To keep those too:
1. Choose File > Save Notebook As, and give a new name. If "File Changed" comes up first, Cancel it.
2. Only then Discard the old tab's changes, and open the lesson again."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lesson", metavar="LESSON", help="its number, its slug or its file name")
    add_folder(parser)


def run(arguments: argparse.Namespace) -> int:
    from kit.course.workspace.working_copy import existing_folder, reset

    copy, backup = reset(existing_folder(arguments.folder), arguments.lesson)
    print(f"Restored {copy}.")
    if backup:
        print(f"Yours, as it was last saved, is kept as {backup}.")
        print(_IF_OPEN)
    return 0
