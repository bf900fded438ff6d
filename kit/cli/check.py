"""`kit check`"""

import argparse
import json
import math
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kit.api.explore import search
from kit.api.result import Result
from kit.base.errors import KitError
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
    add("-D", action="append", default=[], metavar="NAME=VALUE", help="define a C macro")
    add("-I", action="append", default=[], metavar="DIR", help="look for C headers here")


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return seconds


def run(arguments: argparse.Namespace) -> int:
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
    command = ["kit", "check", *map(str, arguments.files), *flags]
    command += ["--hold-gil"] * arguments.hold_gil
    result = Result(outcome, (f"{shlex.join(command)} --replay ", ""))
    print(_as_json(result) if arguments.json else _as_text(result))
    if arguments.html:
        _write_page(result, shlex.join(command), arguments.html, arguments.files)
    if result.verdict.is_failure:
        return _FAILURE
    return _PASSED if result.verdict is Verdict.PASSED else _INCONCLUSIVE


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


def _write_page(result: Result, command: str, path: Path, inputs: Sequence[Path]) -> None:
    from kit.view.picture.page import result_page

    if path.exists() and any(path.samefile(each) for each in inputs):
        raise KitError(f"--html would overwrite the input {path}. Choose another name.")
    match = _match(result)
    diagnosis = f"Likely pattern: {match.pattern.title}. Why: {match.evidence}." if match else ""
    try:
        page = result_page(result.outcome, result._how_to_replay(), command, diagnosis)
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise KitError(f"Cannot write {path}: {error.strerror}.") from None
