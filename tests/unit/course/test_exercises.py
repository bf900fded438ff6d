"""Every incident's exercise, with the answers in its answers/ folder and its own variants."""

import os

import pytest

from kit.base.places import incident_folders
from kit.course.authoring.answers import grading_problems, samples, set_problems
from kit.course.authoring.mutants.survey import mutants_by_answer, vouched_for
from kit.course.incidents.incident import load_incident

FOLDERS = incident_folders()
INCIDENTS = {slug: load_incident(folder) for slug, folder in FOLDERS.items()}
SAMPLES = [
    pytest.param(incident, sample, id=f"{slug}-{sample.name.replace(' ', '-')}")
    for slug, incident in INCIDENTS.items()
    for sample in samples(incident, FOLDERS[slug])
]


@pytest.mark.parametrize("slug", INCIDENTS)
def test_it_comes_with_answers_of_both_kinds(slug):
    assert set_problems(INCIDENTS[slug], FOLDERS[slug]) == []


@pytest.mark.parametrize("slug", INCIDENTS)
def test_each_mutant_that_is_called_right_still_exists(slug):
    by_answer = mutants_by_answer(INCIDENTS[slug], FOLDERS[slug])
    labels = {label for _, _, mutants in by_answer for label in mutants}
    assert vouched_for(FOLDERS[slug]) <= labels


@pytest.fixture
def one_core():
    """On more, a grader starts searches that it then drops, at the cost of the other tests."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    yield
    os.sched_setaffinity(0, cores)


@pytest.mark.slow
@pytest.mark.usefixtures("one_core")
@pytest.mark.parametrize(("incident", "sample"), SAMPLES)
def test_an_answer_gets_the_grade_that_it_should(incident, sample):
    problems = grading_problems(sample, incident)
    assert not problems, problems[0]
