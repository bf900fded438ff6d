"""`kit progress`"""

import argparse

from kit.course.workspace.overview import overview
from kit.course.workspace.working_copy import existing_folder


def run(arguments: argparse.Namespace) -> int:
    print(overview(existing_folder(arguments.folder)))
    return 0
