"""`kit doctor`"""

import argparse
import textwrap

from kit.course.doctor import examine

_INDENT = " " * 21


def run(arguments: argparse.Namespace) -> int:
    missing = []
    for finding in examine():
        detail = textwrap.indent(finding.detail, _INDENT).lstrip()
        print(f"{finding.status:9}{finding.subject:12}{detail}", flush=True)
        if finding.status == "missing":
            missing.append(finding.subject)
    print(f"\nNot ready. Mend: {', '.join(missing)}." if missing else "\nReady for the course.")
    return 1 if missing else 0
