"""Every incident's exercise, with the answers in its answers/ folder and its own variants."""

import pytest

import kit
from kit.catalogue.places import INCIDENTS, incident_folders
from kit.course.grading import judge
from kit.course.rules import definitions, tokens
from kit.trace.source import Source

WITH_EXERCISE = {each.slug: each for each in map(kit.incident, incident_folders()) if each.exercise}
every_exercise = pytest.mark.parametrize("incident", WITH_EXERCISE.values(), ids=WITH_EXERCISE)


def answers(slug, kind=""):
    return sorted((INCIDENTS / slug / "answers").glob(f"{kind}*"))


def every_answer(kind):
    cases = [
        pytest.param(incident, path, id=f"{slug}-{path.stem}")
        for slug, incident in WITH_EXERCISE.items()
        for path in answers(slug, kind)
    ]
    return pytest.mark.parametrize(("incident", "path"), cases)


def base_of(incident):
    return incident.variants[incident.exercise.base]


def grade_text(incident, text):
    return kit.grade(base_of(incident).variant(text, "answer.c"), incident)


def as_answer(incident, variant):
    """What a learner would write to get this variant, whichever variants it is built on."""
    before = [tokens(chunk) for chunk in definitions(base_of(incident))]
    rows = (row for source in variant.sources[1:] for row in source.text.splitlines(keepends=True))
    includes = [row for row in rows if row.startswith("#include <")]
    changed = [each.piece.text for each in definitions(variant) if tokens(each) not in before]
    if variant._is_python:
        (file,) = variant._program.files
        base = set(base_of(incident).sources)
        added = {source.name for source in variant.sources if source not in base}
        text = "".join(piece.text for piece in file.pieces if piece.source in added)
        return Source("answer.py", "python", text)
    return Source("answer.c", "c", "\n".join([*includes, *changed]))


def test_every_lesson_has_an_exercise():
    lessons = [
        each.slug for each in map(kit.incident, incident_folders()) if each.number is not None
    ]
    assert lessons
    assert [slug for slug in lessons if slug not in WITH_EXERCISE] == []


@every_exercise
def test_it_comes_with_answers_of_both_kinds(incident):
    right, wrong = answers(incident.slug, "right-"), answers(incident.slug, "wrong-")
    assert answers(incident.slug) == right + wrong
    programs = {
        str([tokens(chunk) for chunk in definitions(base_of(incident).variant(path.read_text()))])
        for path in right
    }
    assert len(programs) == len(right) >= 2
    assert any("starter" in path.stem for path in wrong)


@every_exercise
def test_what_may_be_replaced_exists(incident):
    assert base_of(incident).show(*incident.exercise.replace).rows


@pytest.mark.slow
@every_exercise
def test_the_solution_passes(incident):
    grade = grade_text(incident, incident.exercise.solution)
    assert grade.status == "passed", grade


@pytest.mark.slow
@every_exercise
def test_the_merged_fix_passes(incident):
    grade = judge(as_answer(incident, incident.variants[incident.exercise.merged]), incident)
    assert grade.status == "passed", grade
    assert "yours is the merged fix" in repr(grade)


@pytest.mark.slow
@every_answer("right-")
def test_a_right_answer_passes(incident, path):
    grade = grade_text(incident, path.read_text())
    assert grade.status == "passed", grade


@pytest.mark.slow
@every_answer("wrong-")
def test_a_wrong_answer_gets_a_counterexample(incident, path):
    # A refusal would not show that the scenarios catch the mistake.
    grade = grade_text(incident, path.read_text())
    assert grade.status == "failed", grade
    assert grade.counterexample.trace.failure


def tempting_fixes():
    """The variants that are declared to fail where the merged fix passes."""
    for slug, incident in WITH_EXERCISE.items():
        merged = dict(incident.variants[incident.exercise.merged].expectations)
        for name, variant in incident.variants.items():
            failed = [scenario for scenario, found in variant.expectations if found != "passed"]
            is_on_base = set(base_of(incident).sources) < set(variant.sources)
            if is_on_base and any(merged.get(scenario) == "passed" for scenario in failed):
                yield pytest.param(incident, variant, id=f"{slug}-{name}")


@pytest.mark.slow
@pytest.mark.parametrize(("incident", "variant"), list(tempting_fixes()))
def test_a_tempting_fix_is_rejected(incident, variant):
    grade = judge(as_answer(incident, variant), incident)
    assert grade.status == "failed" or "is not yours to change" in grade.refusal, grade
