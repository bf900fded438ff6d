"""What holds for every lesson. nbval compares the outputs; these keep that comparison honest."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

import pytest

from kit.base import places
from kit.base.places import HOME
from kit.course.authoring.form import form_problems
from kit.course.authoring.stored import read
from kit.course.incidents.incident import load_incident
from tests.course.lessons.course import LESSONS

every_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in read(path).cells if cell.cell_type == "code"]


def slug(path):
    return path.stem.partition("-")[2]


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


@pytest.mark.slow
@every_lesson
def test_it_goes_red_when_the_merged_fix_is_undone(path, tmp_path):
    for folder in ("kit", "data"):
        shutil.copytree(HOME / folder, tmp_path / folder)
    shutil.copy(path, tmp_path)
    incident = tmp_path / "data/incidents" / slug(path)
    declared = tomllib.loads((incident / "incident.toml").read_text())
    by_name = {variant["name"]: variant for variant in declared["variants"]}
    shutil.copy(incident / by_name["original"]["file"], incident / by_name["merged"]["file"])

    nbval = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "--nbval",
            "--nbval-current-env",
            "--junitxml=red.xml",
            path.name,
        ],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )

    assert nbval.returncode == pytest.ExitCode.TESTS_FAILED, nbval.stdout
    cases = ElementTree.parse(tmp_path / "red.xml").iter("testcase")
    failures = [
        (cell.source, failure.text)
        for cell, case in zip(code_cells(path), cases, strict=True)
        for failure in case.iter("failure")
    ]
    # A changed listing alone would also be red. It has to be the search that objects.
    (objection,) = [text for source, text in failures if "assert_as_declared" in source]
    original_failures = set(by_name["original"]["expect"].values()) - {"passed"}
    assert any(
        re.search(f"merged.*{re.escape(verdict)}", objection) for verdict in original_failures
    ), objection
    shows_merged = ["merged", "assert_as_declared"]
    if declared["exercise"].get("solution") in (None, by_name["merged"]["file"]):
        shows_merged.append("kit.hints(")  # whose solution is then the merged fix
    assert [source for source, _ in failures if not any(s in source for s in shows_merged)] == []
