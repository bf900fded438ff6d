"""`kit check`"""

import argparse
import json
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from kit.api.explore import in_worker, search
from kit.api.result import Result
from kit.base.errors import KitError
from kit.base.storage import naming_errors, write_atomically
from kit.base.words import shell_line
from kit.engine.search import tasks
from kit.engine.search.options import Options
from kit.program.from_files import subject_from_files
from kit.program.subject import vouching_for
from kit.trace.memory import Memory
from kit.trace.schedule import parse_schedule
from kit.trace.verdict import Verdict
from kit.view.text.report import report_text

if TYPE_CHECKING:
    from kit.patterns.match import Match

_PASSED, _FAILURE, _INCONCLUSIVE = 0, 1, 3
# How every page of `result_page` has begun.
_OWN_PAGE = re.compile(rb'<!DOCTYPE html>.*href="data:,">\s*<title>.*\.kit-turn \{', re.DOTALL)


def run(arguments: argparse.Namespace) -> int:
    if arguments.html:  # before the wait for a search
        _refuse_to_replace(arguments.html)
    subject = subject_from_files(
        arguments.files,
        arguments.flags,
        hold_gil=arguments.hold_gil,
        build=arguments.build,
        targets=arguments.target,
    )
    if arguments.build and subject.snippet and sys.stderr:
        units = (file.pieces[0].source for file in subject.snippet.program.files if file.is_unit)
        print(f"kit: checking {', '.join(units)}", file=sys.stderr)
    subject = replace(subject, memory=Memory.named(arguments.memory))
    subject = vouching_for(subject, arguments.atomic)
    options = Options(
        allow_races=arguments.allow_races,
        seconds=arguments.seconds,
        late_timeouts=arguments.late_timeouts,
        explains_weak_orders=True,
    )
    if arguments.replay is None:
        outcome = search(subject, options)
    else:
        turns, preload = parse_schedule(arguments.replay), tasks.preload_for(subject)
        outcome = in_worker(tasks.replay, subject, turns, options, preload=preload)
    command = _command(arguments)
    result = Result(outcome, (f"{command} --replay ", ""))
    match = _match(result)
    if arguments.json:
        print(_as_json(result, match))
    else:
        print(report_text(outcome, result._how_to_replay(), str(match or "")))
    if arguments.html:
        _write_page(result, match, command, arguments.html)
    if result.verdict.is_failure:
        return _FAILURE
    return _PASSED if result.verdict is Verdict.PASSED else _INCONCLUSIVE


def _command(arguments: argparse.Namespace) -> str:
    """As argparse will read it again: it takes -h.c for an option."""
    files = [f"./{path}" if str(path).startswith("-") else path for path in arguments.files]
    words = [*arguments.flags, *(f"--target={target}" for target in arguments.target)]
    words += [f"--build={arguments.build}"] * bool(arguments.build)
    words += ["--hold-gil"] * arguments.hold_gil + ["--allow-races"] * arguments.allow_races
    words += ["--memory", arguments.memory] * (arguments.memory != "c11")
    words += [word for name in arguments.atomic for word in ("--atomic", name)]
    return shell_line("kit", "check", *files, *words)


def _match(result: Result) -> "Match | None":
    if not (result.verdict.is_failure and result.trace):
        return None
    from kit.patterns.match import match  # a pass does not pay for it

    return match(result.trace)


def _as_json(result: Result, match: "Match | None") -> str:
    named = {"pattern": match and match.pattern.slug, "lesson": match and match.lesson_name}
    fields = ("verdict", "summary", "executions", "complete", "assumptions", "schedule", "races")
    weak = ("stale", "fails_on_x86", "remedy")
    found = {
        name: getattr(result, name)
        for name in (*fields, "advice", *weak, "safe_preemptions", "extent")
    }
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


def _write_page(result: Result, match: "Match | None", command: str, path: Path) -> None:
    from kit.site.reading import further_reading
    from kit.view.picture.page import result_page

    diagnosis = f"Likely pattern: {match.pattern.title}. Why: {match.evidence}." if match else ""
    reading = further_reading(match) if match else ""
    page = result_page(result.outcome, result._how_to_replay(), command, diagnosis, reading)
    _refuse_to_replace(path)
    with naming_errors(f"write {path}"):
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_bytes(page.encode(errors="replace"))
        else:
            write_atomically(Path(os.path.realpath(path)), page.encode(errors="replace"))
