"""`kit doctor`"""

import argparse
import textwrap

HELP = "try what the course needs, and say how to get what is missing"
_INDENT = " " * 21


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 ready, 1 something is missing."


def run(arguments: argparse.Namespace) -> int:
    from kit.course.doctor import examine

    missing = []
    for finding in examine():
        detail = textwrap.indent(finding.detail, _INDENT).lstrip()
        print(f"{finding.status:9}{finding.subject:12}{detail}", flush=True)
        if finding.status == "missing":
            missing.append(finding.subject)
    print(f"\nNot ready. Mend: {', '.join(missing)}." if missing else "\nReady for the course.")
    return 1 if missing else 0
