"""What holds for every lesson. nbval compares the outputs; these keep that comparison honest."""

import re

import pytest

from kit.base import places
from kit.base.places import HOME
from kit.course.authoring.form import form_problems
from kit.course.incidents.incident import load_incident
from tests.course.lessons.course import LESSONS

every_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def test_there_are_lessons_and_each_has_its_incident():
    assert LESSONS
    assert [lesson.notebook for lesson in places.lessons()] == LESSONS


@every_lesson
def test_it_has_the_form_that_keeps_it_tested(path):
    lesson = places.find_lesson(path.name)
    assert form_problems(lesson, load_incident(lesson.folder)) == []


@every_lesson
def test_nothing_of_the_authors_machine_is_stored(path):
    assert not re.search(f"{re.escape(str(HOME))}|/(home|root|tmp|Users)/", path.read_text())
