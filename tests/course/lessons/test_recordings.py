"""What the site plays is what the engine gives today. If not, run `kit refresh`."""

import gzip
import re

import pytest

from kit.base import places
from kit.course.authoring.stored import read
from kit.course.incidents.incident import load_incident
from kit.course.recording.file import RECORDING, current_recording
from kit.course.recording.fixes import candidates, graded
from tests.support.games import compare, random_play_of

pytestmark = pytest.mark.parametrize("lesson", places.lessons(), ids=lambda lesson: lesson.slug)


def recording_of(lesson):
    return current_recording(lesson, read(lesson.notebook).cells)


def test_it_is_of_this_code_and_has_a_win_and_fixes_of_both_kinds(lesson):
    recording = recording_of(lesson)
    assert len(recording.games) == lesson.notebook.read_text().count("kit.play(")
    assert all(any(each.failure for each in game.positions) for game in recording.games)
    assert {fix.passed for fix in recording.fixes} == {True, False}


def test_it_is_small_and_has_nothing_of_the_authors_machine(lesson):
    stored = (lesson.folder / RECORDING).read_bytes()
    assert len(stored) < 100_000
    assert not re.search(rb"/(home|root|tmp|Users)/|ipykernel_", gzip.decompress(stored))


@pytest.mark.slow
def test_random_play_in_the_engine_goes_as_recorded(lesson):
    for recorded, played in zip(recording_of(lesson).games, random_play_of(lesson), strict=True):
        assert compare(recorded, played) > 3 * len(played)


@pytest.mark.slow
def test_each_fix_that_fails_does_so_as_recorded(lesson):
    """tests/unit/course/test_exercises.py grades the right ones, which takes far longer."""
    incident = load_incident(lesson.folder)
    answers = candidates(incident, lesson.folder)
    for answer, fix in zip(answers, recording_of(lesson).fixes, strict=True):
        assert fix.passed or graded(answer, incident) == fix
