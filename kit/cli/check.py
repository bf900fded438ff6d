"""`kit check`"""

import argparse
import json
import math
import os
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kit.api.explore import search
from kit.api.result import Result
from kit.base.errors import KitError
from kit.base.storage import naming_errors, write_atomically
from kit.base.words import shell_line
from kit.engine.search import tasks
from kit.engine.search.options import Options
from kit.program.from_files import subject_from_files
from kit.trace.schedule import parse_schedule
from kit.trace.verdict import Verdict
from kit.worker.worker import run_in_worker

if TYPE_CHECKING:
    from kit.patterns.match import Match

HELP = "search a C, C++ or Python program over every interleaving"
_PASSED, _FAILURE, _INCONCLUSIVE = 0, 1, 3
# How every page of `result_page` has begun.
_OWN_PAGE = re.compile(rb'<!DOCTYPE html>.*href="data:,">\s*<title>.*\.kit-turn \{', re.DOTALL)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 passed, 1 a failure, 2 bad input, 3 inconclusive."
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="C or C++, a Python file, or both")
    add("--json", action="store_true", help="print one JSON object and nothing else")
    add("--seconds", type=_seconds, default=30, metavar="S", help="search this long (default 30)")
    add("--replay", metavar="SCHEDULE", help="run this one schedule")
    add("--html", type=Path, metavar="OUT", help="write a page with the animation")
    add("--hold-gil", action="store_true", help="keep the GIL during calls into the C")
    add("--allow-races", action="store_true", help="list data races, but do not fail on them")
    add("--late-timeouts", action="store_true", help="time out only when nothing else can run")
    many = partial(add, action="append", default=[], type=_not_empty)
    many("-D", metavar="NAME=VALUE", help="define a C macro")
    many("-I", metavar="DIR", help="look for C headers here")


def _not_empty(text: str) -> str:
    if not text:  # as from a variable that is not set
        raise argparse.ArgumentTypeError("expected a value, not an empty word")
    return text


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return seconds


def run(arguments: argparse.Namespace) -> int:
    if arguments.html:  # before the wait for a search
        _refuse_to_replace(arguments.html)
    flags = [*(f"-D{name}" for name in arguments.D), *(f"-I{folder}" for folder in arguments.I)]
    subject = subject_from_files(arguments.files, flags, hold_gil=arguments.hold_gil)
    options = Options(
        allow_races=arguments.allow_races,
        seconds=arguments.seconds,
        late_timeouts=arguments.late_timeouts,
    )
    if arguments.replay is None:
        outcome = search(subject, options)
    else:
        outcome = run_in_worker(
            tasks.replay, subject, parse_schedule(arguments.replay), options, preload=tasks.PRELOAD
        )
    command = _command(arguments, flags)
    result = Result(outcome, (f"{command} --replay ", ""))
    print(_as_json(result) if arguments.json else _as_text(result))
    if arguments.html:
        _write_page(result, command, arguments.html)
    if result.verdict.is_failure:
        return _FAILURE
    return _PASSED if result.verdict is Verdict.PASSED else _INCONCLUSIVE


def _command(arguments: argparse.Namespace, flags: list[str]) -> str:
    """As argparse will read it again: it takes -h.c for an option, and -I=x for -Ix."""
    files = [f"./{path}" if str(path).startswith("-") else path for path in arguments.files]
    words = [re.sub(r"^(-.)=", r"\1==", flag) for flag in flags]
    words += ["--hold-gil"] * arguments.hold_gil + ["--allow-races"] * arguments.allow_races
    return shell_line("kit", "check", *files, *words)


def _match(result: Result) -> "Match | None":
    if not (result.verdict.is_failure and result.trace):
        return None
    from kit.patterns.match import match  # a pass does not pay for it

    return match(result.trace)


def _as_text(result: Result) -> str:
    if not (match := _match(result)):
        return repr(result)
    report, _, replay = repr(result).rpartition("\n\n")
    return f"{report}\n\n{match}\n\n{replay}"


def _as_json(result: Result) -> str:
    match = _match(result)
    named = {"pattern": match and match.pattern.slug, "lesson": match and match.lesson_name}
    fields = ("verdict", "summary", "executions", "complete", "assumptions", "schedule", "races")
    found = {name: getattr(result, name) for name in (*fields, "advice")}
    return json.dumps({"format": 1} | found | named)


def _refuse_to_replace(path: Path) -> None:
    with naming_errors(f"write {path}"):
        if path.is_file():
            with path.open("rb") as file:
                if not _OWN_PAGE.match(file.read(1 << 16)):
                    raise KitError(
                        f"--html would overwrite {path}, which is not a page that the kit wrote. "
                        "Put the page's own name after it, as in --html result.html."
                    )


def _write_page(result: Result, command: str, path: Path) -> None:
    from kit.view.picture.page import result_page

    match = _match(result)
    diagnosis = f"Likely pattern: {match.pattern.title}. Why: {match.evidence}." if match else ""
    page = result_page(result.outcome, result._how_to_replay(), command, diagnosis)
    _refuse_to_replace(path)
    with naming_errors(f"write {path}"):
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_bytes(page.encode(errors="replace"))
        else:
            write_atomically(Path(os.path.realpath(path)), page.encode(errors="replace"))
