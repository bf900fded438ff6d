"""What holds for every lesson. nbval compares the outputs; these keep that comparison honest."""

import copy
import os
import re
import shutil
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

import nbformat
import pytest

from tests.lessons.refresh import LESSONS, ROOT, normalise, read

IGNORE_OUTPUT = "nbval-ignore-output"
MAX_BYTES = 1_500_000

every_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in read(path).cells if cell.cell_type == "code"]


def slug(path):
    return path.stem.partition("-")[2]


def test_there_are_lessons_and_each_has_its_incident():
    assert LESSONS
    for path in LESSONS:
        assert (ROOT / "data/incidents" / slug(path) / "incident.toml").is_file()


@every_lesson
def test_every_cell_was_run_in_order(path):
    # nbval runs a cell that has no execution count, but never compares its output.
    counts = [cell.execution_count for cell in code_cells(path)]
    assert counts == list(range(1, len(counts) + 1))


@every_lesson
def test_no_cell_shows_an_error_or_a_warning(path):
    for cell in code_cells(path):
        for output in cell.outputs:
            assert output.output_type != "error", cell.source
            assert output.get("name") != "stderr", cell.source


@every_lesson
def test_only_cells_without_a_scheduler_ignore_their_output(path):
    for cell in code_cells(path):
        assert not re.search("NBVAL_|PYTEST_VALIDATE", cell.source)
        unscheduled = re.search(r"\bkit\.(measure|run_native)\(", cell.source)
        assert cell.metadata.get("tags", []) == ([IGNORE_OUTPUT] if unscheduled else [])
        if unscheduled:
            assert not re.search(r"\bkit\.(explore|replay|compare|animate)\(", cell.source)


@every_lesson
def test_nothing_of_the_authors_machine_is_stored(path):
    text = path.read_text()
    assert str(ROOT) not in text
    assert not re.search(r"/(home|root|tmp|Users|var)/|\.venv|site-packages|ipykernel_\d", text)
    assert not re.search(r"0x[0-9a-f]{8}", text)


@every_lesson
def test_it_is_stored_as_refresh_leaves_it(path):
    stored = read(path)
    nbformat.validate(stored)
    normalised = copy.deepcopy(stored)
    normalise(normalised)
    assert normalised == stored
    assert path.stat().st_size < MAX_BYTES


@pytest.mark.slow
@every_lesson
def test_it_goes_red_when_the_merged_fix_is_undone(path, tmp_path):
    for folder in ("kit", "data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(path, tmp_path)
    incident = tmp_path / "data/incidents" / slug(path)
    variants = tomllib.loads((incident / "incident.toml").read_text())["variants"]
    by_name = {variant["name"]: variant for variant in variants}
    shutil.copy(incident / by_name["original"]["file"], incident / by_name["merged"]["file"])

    nbval = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "--junitxml=red.xml"],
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
    assert all("merged" in source or "assert_as_declared" in source for source, _ in failures)
