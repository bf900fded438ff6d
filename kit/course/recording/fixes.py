"""Grades a few of an exercise's known answers, for a reader who cannot write one."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path, PurePosixPath

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment

from kit.api.explore import animate
from kit.course.grading.grade import Grade
from kit.course.grading.judge import judge
from kit.course.incidents.incident import Incident
from kit.course.recording.file import answer_files
from kit.course.recording.schema import Fix
from kit.program.source.files import read_code
from kit.program.source.snippet import Snippet
from kit.trace.source import Source

_WRONG_ONES = 3
_REMARKS = (Comment.Single, Comment.Multiline)


def record_fixes(incident: Incident, folder: Path) -> tuple[Fix, ...]:
    """A verdict is the grader's, whatever the file's name promises."""
    fixes = (graded(answer, incident) for answer in candidates(incident, folder))
    return tuple(filter(None, fixes))


def candidates(incident: Incident, folder: Path) -> list[Source]:
    """The solution, the wrong answers that are most like it, and the right one that is least."""
    if (exercise := incident.exercise) is None:
        return []
    base = incident.variants[exercise.base]
    first = base.sources[0]
    blank = Source(f"answer{PurePosixPath(first.name).suffix}", first.language, "")
    solution = _unexplained(exercise.solution, base)

    def by_likeness(prefix: str) -> list[str]:
        paths = (path for path in answer_files(folder) if path.name.startswith(prefix))
        edited = (path for path in paths if "starter" not in path.stem)
        codes = (_unexplained(read_code(path), base) for path in edited)
        others = (code for code in codes if code.split() != solution.split())
        return sorted(others, key=partial(_likeness, solution), reverse=True)

    chosen = {solution, *by_likeness("wrong-")[:_WRONG_ONES], *by_likeness("right-")[-1:]}
    # An order that says nothing, and is the same each time.
    shuffled = sorted(chosen, key=lambda code: hashlib.sha256(ascii(code).encode()).digest())
    return [replace(blank, code=code) for code in shuffled]


def graded(answer: Source, incident: Incident) -> Fix | None:
    """None unless it passes or fails. `kit verify` tells the author of such an answer."""
    grade = judge(answer, incident)
    if grade.snippet is None or grade.status not in ("passed", "failed"):
        return None
    failure = grade.counterexample
    return Fix(
        language=answer.language,
        diff=tuple(_diff(grade.snippet)),
        passed=grade.passed,
        rows=tuple(_rows(grade)),
        animation=None if failure is None else animate(failure)._repr_mimebundle_(),
    )


def _diff(snippet: Snippet) -> Iterator[tuple[str, str]]:
    """An answer seldom repeats a definition's comment, which is no part of its change."""
    for row in snippet.diff().rows:
        if row is None:
            yield "⋮", ""
        elif not (row.sign == "-" and row.text.lstrip().startswith(("//", "# "))):
            yield row.sign, row.text


def _rows(grade: Grade) -> Iterator[tuple[str, str, str, str]]:
    for sign, name, purpose, finding in grade.rows():
        yield sign, name, purpose, finding if grade.results[name].verdict.is_failure else ""


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.split(), other.split(), autojunk=False).ratio()


def _unexplained(code: str, base: Snippet) -> str:
    """Without the comments that it adds, which tend to say whether it is right."""
    language = "python" if base.sources[0].language == "python" else "cpp"
    kept = ""
    for kind, text in get_lexer_by_name(language, stripnl=False).get_tokens(code):
        if kind not in _REMARKS or any(text.strip() in source.code for source in base.sources):
            kept += text
        else:
            kept += " \0" + "\n" * text.endswith("\n")
    lines = (line for line in kept.split("\n") if "\0" not in line or line.strip(" \t\0"))
    return "\n".join(line.replace("\0", "").rstrip() if "\0" in line else line for line in lines)
