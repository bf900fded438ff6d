"""Every test of one lesson, from the cheapest to the dearest."""

import copy
import difflib
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from nbformat import NotebookNode

from kit.base.errors import KitError
from kit.base.places import LessonFiles
from kit.course.authoring.answers import grading_problems, samples, set_problems
from kit.course.authoring.form import form_problems
from kit.course.authoring.mutants.survey import survey
from kit.course.authoring.stored import describe, execute, is_unscheduled, normalise, read, record
from kit.course.incidents.incident import load_incident
from kit.course.recording.file import RECORDING, read_recording

_LINES_OF_DIFFERENCE = 12

type Finding = tuple[str, list[str]]  # what was tested, and its problems


def verify(lesson: LessonFiles) -> Iterator[Finding]:
    try:
        incident = load_incident(lesson.folder)
        known_answers = list(samples(incident, lesson.folder))
    except KitError as error:
        yield "the incident's files", [str(error)]
        return
    yield _attempt("the notebook's form", partial(form_problems, lesson, incident))
    yield _attempt("the set of answers", partial(set_problems, incident, lesson.folder))
    yield _attempt("the stored outputs", partial(_stale_outputs, lesson))
    for sample in known_answers:
        yield _attempt(sample.name, partial(grading_problems, sample, incident))


def verify_scenarios(lesson: LessonFiles) -> Iterator[Finding]:
    """Whether the exercise refuses answers that are nearly right. It grades dozens of them."""
    try:
        yield from survey(load_incident(lesson.folder), lesson.folder)
    except KitError as error:
        yield "the incident's files", [str(error)]


def _attempt(subject: str, problems: Callable[[], list[str]]) -> Finding:
    try:
        return subject, problems()
    except KitError as error:
        return subject, [str(error)]


def _stale_outputs(lesson: LessonFiles) -> list[str]:
    path = lesson.notebook
    stored = read(path)
    fresh = copy.deepcopy(stored)
    games = execute(fresh, path, records=True)
    normalise(stored)
    normalise(fresh)
    problems = [
        f"The output of {describe(old)} has changed.{_difference(old, new)}"
        for old, new in zip(stored.cells, fresh.cells, strict=True)
        if not is_unscheduled(old) and _shown(old) != _shown(new)
    ]
    if read_recording(lesson.folder) != record(lesson.folder, fresh, games):
        problems.append(f"{RECORDING}, which the site plays, is not what the lesson gives now.")
    advice = f"If that is right, run `kit refresh {path.stem[3:]}` and reread the prose."
    return [*problems, advice] if problems else []


def _shown(cell: NotebookNode) -> tuple[str, list[str]]:
    """Printed text is joined, as timing decides where it is cut."""
    outputs = cell.get("outputs", [])
    displays = [json.dumps(each.data, sort_keys=True) for each in outputs if "data" in each]
    return "".join(each.get("text", "") for each in outputs), displays


def _difference(old: NotebookNode, new: NotebookNode) -> str:
    before, after = (
        [
            line
            for each in cell.outputs
            for line in each.get("text", each.get("data", {}).get("text/plain", "")).splitlines()
        ]
        for cell in (old, new)
    )
    lines = islice(difflib.unified_diff(before, after, n=0, lineterm=""), 2, None)
    changed = (line for line in lines if not line.startswith("@@"))
    shown = "".join(f"\n{line}" for line in islice(changed, _LINES_OF_DIFFERENCE))
    return shown or " Its text is the same, but it is drawn differently."
