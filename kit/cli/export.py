"""`kit export`"""

import argparse
import os
import sys
from pathlib import Path

from kit.base.errors import KitError
from kit.site.export import export


def run(arguments: argparse.Namespace) -> int:
    if not arguments.folder:  # as from a variable that is not set
        raise KitError("DIR is empty. Name a folder, or give . for the current one.")
    done, warnings = export(Path(os.path.expanduser(arguments.folder)))  # noqa: PTH111 (never raises)
    for warning in warnings:
        print(f"kit: {warning}", file=sys.stderr)
    print(done)
    return 0
