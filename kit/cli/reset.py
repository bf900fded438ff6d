"""`kit reset`"""

import argparse

from kit.course.workspace.working_copy import existing_folder, reset

_IF_OPEN = """If it is open in JupyterLab, its tab may hold later edits. To keep those too:
1. Choose File > Save Notebook As, and give a new name. If "File Changed" comes up first, Cancel it.
2. Only then Discard the old tab's changes, and open the lesson again."""


def run(arguments: argparse.Namespace) -> int:
    copy, backup = reset(existing_folder(arguments.folder), arguments.lesson)
    print(f"Restored {copy}.")
    if backup:
        print(f"Yours, as it was last saved, is kept as {backup}.")
        print(_IF_OPEN)
    return 0
