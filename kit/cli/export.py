"""`kit export`"""

import argparse
import os
import sys
from pathlib import Path

from kit.base.errors import KitError

HELP = "write the course and the reference as a site that needs no server and no network"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Run it in a team's folder to include that team's incidents."
    parser.add_argument(
        "folder", metavar="DIR", help="where to write it; other files there are left alone"
    )


def run(arguments: argparse.Namespace) -> int:
    from kit.site.export import export

    if not arguments.folder:  # as from a variable that is not set
        raise KitError("DIR is empty. Name a folder, or give . for the current one.")
    done, warnings = export(Path(os.path.expanduser(arguments.folder)))  # noqa: PTH111 (never raises)
    for warning in warnings:
        print(f"kit: {warning}", file=sys.stderr)
    print(done)
    return 0
