"""Grades every mutant of an exercise's right answers. One that passes is right, or shows a gap."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kit.base.errors import KitError
from kit.base.storage import refuse_newer
from kit.base.words import count
from kit.course.authoring.answers import samples
from kit.course.authoring.mutants.in_c import c_mutants
from kit.course.authoring.mutants.in_python import python_mutants
from kit.course.grading.judge import judge
from kit.course.incidents.incident import Incident
from kit.program.source.files import read_text
from kit.program.source.program import is_cxx
from kit.trace.source import Source

FILE = "mutants.toml"
_FORMAT = 1


def survey(incident: Incident, folder: Path) -> Iterator[tuple[str, list[str]]]:
    """For each right answer, how its mutants fared, and the survivors that nobody has explained."""
    vouched, seen = vouched_for(folder), set()
    for name, answer, mutants in mutants_by_answer(incident, folder):
        if not judge(answer, incident).passed:
            yield name, ["It does not pass as it is, so its mutants would show nothing."]
            continue
        grades = {label: judge(mutant, incident).status for label, mutant in mutants.items()}
        survivors = [label for label, status in grades.items() if status == "passed"]
        seen.update(survivors)
        tally = ", ".join(f"{n} {status}" for status, n in sorted(Counter(grades.values()).items()))
        unexplained = [f"Still passes: {label}" for label in survivors if label not in vouched]
        advice = f"Add a scenario that refuses each, or say in {FILE} why it is right."
        subject = f"{name}: {count(len(grades), 'mutant')}" + (f" ({tally})" if tally else "")
        yield subject, [*unexplained, advice] if unexplained else []
    stale = "No mutant that passes is called this, so delete it:"
    if labels := sorted(vouched - seen):
        yield FILE, [f"{stale} {label}" for label in labels]


def mutants_by_answer(
    incident: Incident, folder: Path
) -> Iterator[tuple[str, Source, dict[str, Source]]]:
    """Each right answer, with its mutants by label. None is the same as an earlier one."""
    right = [s for s in samples(incident, folder) if s.should in ("pass", "be the merged fix")]
    known = {_bare(sample.answer.text) for sample in right}
    for sample in right:
        answer, labelled, uses = sample.answer, {}, Counter[str]()
        if answer.language == "python":
            mutants = python_mutants(answer.text)
        else:
            mutants = c_mutants(answer.text, is_cxx=is_cxx(answer.name))
        for change, text in mutants:
            uses[change] += 1
            if _bare(text) not in known:
                known.add(_bare(text))
                again = f" ({uses[change]})" if uses[change] > 1 else ""
                label = f"{sample.name.removeprefix('answers/')}: {change}{again}"
                labelled[label] = replace(answer, code=text)
        yield sample.name, answer, labelled


def vouched_for(folder: Path) -> set[str]:
    """The labels of the mutants that an author has found to be right."""
    path = folder / FILE
    if not path.exists():
        return set()
    try:
        content = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise KitError(f"{folder.name}/{FILE} is not TOML: {error}.") from None
    refuse_newer(f"{folder.name}/{FILE}", content, _FORMAT)
    labels: set[str] = set()
    entries = content.get("right")
    for entry in entries if isinstance(entries, list) else [entries]:
        match entry:
            case {"why": str(why), "mutants": list(mutants)} if why.strip():
                labels.update(map(str, mutants))
            case _:
                raise KitError(
                    f"{folder.name}/{FILE} should have [[right]] tables, each with a list of "
                    "`mutants` and a `why` that says what makes them right."
                )
    return labels


def _bare(text: str) -> str:
    """Indentation stays, since Python's meaning depends on it."""
    code = re.sub(r"(?m)^\s*(//|# ).*", "", text)
    return "\n".join(row.rstrip() for row in code.splitlines() if row.strip())
