"""Tries an exercise with answers whose grades are known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from kit.base.errors import KitError
from kit.course.grading.judge import judge
from kit.course.grading.rules import definitions, tokens
from kit.course.incidents.incident import Incident
from kit.course.recording.file import answer_files
from kit.program.source.declared import DeclaredSnippet
from kit.program.source.files import read_code
from kit.program.source.languages import PythonProgram
from kit.program.source.snippet import Snippet
from kit.trace.source import Source


@dataclass(frozen=True)
class Sample:
    name: str
    answer: Source
    # A refusal would not show that the scenarios catch a wrong answer. A variant may be refused,
    # since it may change what a learner may not.
    should: Literal["pass", "be the merged fix", "fail", "be rejected"]


def samples(incident: Incident, folder: Path) -> Iterator[Sample]:
    if (exercise := incident.exercise) is None:
        return
    base, merged = incident.variants[exercise.base], incident.variants[exercise.merged]
    yield Sample("the solution", _written(exercise.solution, base), "pass")
    yield Sample("the merged fix", _as_answer(merged, base), "be the merged fix")
    for path in answer_files(folder):
        answer = _written(read_code(path), base)
        if path.name.startswith("right-"):
            yield Sample(f"answers/{path.name}", answer, "pass")
        elif path.name.startswith("wrong-"):
            yield Sample(f"answers/{path.name}", answer, "fail")
    for name, variant in incident.variants.items():
        if set(base.sources) < set(variant.sources) and is_told_apart(variant, merged):
            yield Sample(f"the variant {name}", _as_answer(variant, base), "be rejected")


def is_told_apart(wrong: DeclaredSnippet, right: DeclaredSnippet) -> bool:
    """Whether a scenario is declared to fail on the one and to pass on the other."""
    passes = {scenario for scenario, finding in right.expectations if finding == "passed"}
    return any(each in passes and finding != "passed" for each, finding in wrong.expectations)


def grading_problems(sample: Sample, incident: Incident) -> list[str]:
    grade = judge(sample.answer, incident)
    as_it_should = {
        "pass": grade.passed,
        "be the merged fix": grade.passed and grade.is_merged_fix,
        "fail": grade.status == "failed",
        "be rejected": grade.status == "failed" or grade.trespasses,
    }[sample.should]
    if as_it_should:
        return []
    if grade.passed and sample.should in ("fail", "be rejected"):
        return ["It is a wrong answer, but it passes. Add a scenario that catches it."]
    return [f"It should {sample.should}, but the grader says:\n{grade!r}"]


def set_problems(incident: Incident, folder: Path) -> list[str]:
    """What the exercise and its answers/ folder lack. This searches nothing."""
    if (exercise := incident.exercise) is None:
        return []
    base, files = incident.variants[exercise.base], answer_files(folder)
    problems = [
        f"answers/{path.name} should start with right- or wrong-."
        for path in files
        if not path.name.startswith(("right-", "wrong-"))
    ]
    try:
        base.show(*exercise.replace)
    except KitError as error:
        problems.append(f"In incident.toml, exercise.replace: {error}")
    right = [path for path in files if path.name.startswith("right-")]
    fixed = (base.variant(read_code(path), path.name) for path in right)
    programs = {str([tokens(chunk) for chunk in definitions(each)]) for each in fixed}
    if not len(programs) == len(right) >= 2:
        problems.append("answers/ should have two or more right-NAME files, all different.")
    if not any(path.name.startswith("wrong-") and "starter" in path.stem for path in files):
        problems.append("answers/ should have a wrong-starter file, as the answer's cell starts.")
    return problems


def _written(text: str, base: Snippet) -> Source:
    first = base.sources[0]
    return Source(f"answer{PurePosixPath(first.name).suffix}", first.language, text)


def _as_answer(variant: Snippet, base: Snippet) -> Source:
    """What a learner would write to get this variant, whichever variants it is built on."""
    if isinstance(variant.program, PythonProgram):
        (file,) = variant.program.files
        added = {source.name for source in variant.sources if source not in base.sources}
        return _written("".join(each.text for each in file.pieces if each.source in added), base)
    before = [tokens(chunk) for chunk in definitions(base)]
    rows = (row for source in variant.sources[1:] for row in source.text.splitlines(keepends=True))
    includes = [row for row in rows if re.match(r"#include <|using [^=]*;", row)]
    changed = [each.piece.text for each in definitions(variant) if tokens(each) not in before]
    return _written("\n".join([*includes, *changed]), base)
