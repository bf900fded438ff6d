"""`kit verify`"""

import argparse
import textwrap

from kit.course.authoring.choosing import chosen_lessons
from kit.course.authoring.verify import verify, verify_scenarios


def run(arguments: argparse.Namespace) -> int:
    failed = []
    for lesson in chosen_lessons(arguments.lessons):
        print(lesson.notebook.name, flush=True)
        for subject, problems in (verify_scenarios if arguments.mutants else verify)(lesson):
            lines = [f"  {'FAILED' if problems else 'ok':8}{subject}"]
            lines += (textwrap.indent(problem, " " * 12) for problem in problems)
            print("\n".join(lines), flush=True)
            if problems and lesson.slug not in failed:
                failed.append(lesson.slug)
    all_is_well = "No mutant passes unexplained." if arguments.mutants else "Ready to teach."
    print(f"\nNot ready. Mend: {', '.join(failed)}." if failed else f"\n{all_is_well}")
    return 1 if failed else 0
