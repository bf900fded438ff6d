"""`kit verify`"""

import argparse
import textwrap

from kit.cli import refresh

HELP = "test the lessons that you are writing: their outputs, their verdicts and their exercises"


def configure(parser: argparse.ArgumentParser) -> None:
    refresh.configure(parser)
    parser.add_argument(
        "--mutants",
        action="store_true",
        help="instead, make small mistakes in each right answer, and list those that still pass",
    )
    parser.epilog = "Exit status: 0 all is well, 1 a test failed, 2 bad input."


def run(arguments: argparse.Namespace) -> int:
    from kit.course.authoring.choosing import chosen_lessons
    from kit.course.authoring.verify import verify, verify_scenarios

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
