"""kit new, refresh and verify, and how the course picks up a team's folder."""

import errno
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import kit
from kit.base import places
from kit.base.storage import write_atomically
from kit.course.authoring import scaffold
from kit.course.authoring.answers import set_problems
from kit.course.authoring.form import form_problems
from kit.course.authoring.stored import METADATA, normalise, read
from kit.course.incidents.incident import load_incident

SLUG = "seat-booking"
NOTEBOOK = Path(f"notebooks/50-{SLUG}.ipynb")
FOLDER = Path("data/incidents", SLUG)


def snapshot(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def problems():
    lesson = places.find_lesson(SLUG)
    incident = load_incident(lesson.folder)
    return " ".join(form_problems(lesson, incident) + set_problems(incident, lesson.folder))


def test_a_new_lesson_is_executed_and_in_good_form(team):
    assert problems() == ""
    assert "Not yet: your fix fails in the scenario last_seat" in NOTEBOOK.read_text()


def test_a_new_lesson_can_be_played_on_the_site_until_its_code_changes(run_kit, team):
    page = Path(f"site/lessons/{SLUG}.html")
    edit(NOTEBOOK, "Both customers look", "The two customers look")
    assert SLUG not in run_kit("export", "site")
    assert page.read_text().count('class="game ') == 1
    assert set(re.findall(r'data-verdict="(\w+)"', page.read_text())) == {"passed", "failed"}
    assert "postmortem-kit.game" not in NOTEBOOK.read_text()

    edit(FOLDER / "answers/wrong-no-work.c", "{", "{ ;")
    assert f"was made from other code. Run `kit refresh {SLUG}`" in run_kit("export", "site")
    assert not re.search('class="game |data-verdict|Not yet: your fix', page.read_text())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([SLUG], "exists, so nothing was written"),
        (["flight-recorder"], "exists, so nothing was written"),
        (["draft"], "77-draft.ipynb exists"),
        (["other", "--number", "50"], f"50-{SLUG}.ipynb has the number 50"),
        (["other", "--number", "100"], "from 0 to 99"),
        *(([slug], "cannot be a slug") for slug in ("../up", "Two Words", "é", "", "a" * 61, "7")),
    ],
)
def test_new_refuses_and_changes_nothing(run_kit, team, words, message):
    Path("notebooks/77-draft.ipynb").write_text("mine")
    before = snapshot(team.parent)
    assert message in run_kit("new", *words, status=2)
    assert snapshot(team.parent) == before


def test_new_leaves_nothing_if_the_lesson_cannot_run(run_kit, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    assert "apt install" in run_kit("new", SLUG, "--dir", tmp_path / "team", status=2)
    assert snapshot(tmp_path) == {}


def test_the_next_lesson_joins_the_folder_that_one_is_in(run_kit, team, monkeypatch):
    monkeypatch.setattr(scaffold, "refresh", lambda path, folder: None)
    monkeypatch.chdir("notebooks")
    run_kit("new", "second")
    assert (team / "notebooks/51-second.ipynb").is_file()
    assert kit.incident("second").number == 51
    assert "Cannot write in" in run_kit("new", "third", "--dir", team / NOTEBOOK, status=2)


def test_a_working_folder_elsewhere_has_the_teams_lesson(run_kit, team, tmp_path, monkeypatch):
    run_kit("start", tmp_path / "mine", "--no-lab")
    monkeypatch.chdir(tmp_path / "mine")
    incident = kit.incident(SLUG)
    assert kit.grade(kit.Snippet(incident.exercise.solution), incident).passed
    assert re.search(r"Your team's incidents\n50 Seat booking .* ✓ yes\n", run_kit("progress"))
    assert "Restored" in run_kit("reset", "50")

    team.rename(tmp_path / "moved")
    assert f"{team} has no incidents now" in run_kit("start", "--no-lab")
    assert Path(NOTEBOOK.name).is_file()


def test_a_teams_mistake_does_not_close_the_course(run_kit, team):
    edit(FOLDER / "incident.toml", "minutes = 15", "")
    assert f"{SLUG}/incident.toml: minutes is missing" in run_kit("start", "--no-lab")
    report = run_kit("progress")
    assert f"{SLUG}/incident.toml: minutes is missing" in report
    assert "00 A primer" in report
    assert "is the course itself" in run_kit("start", "notebooks", "--no-lab", status=2)


def test_a_variable_names_a_teams_folder(team, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert SLUG not in places.incident_folders()
    monkeypatch.setenv("KIT_TEAM", str(team))
    assert places.lessons()[-1].notebook == team / NOTEBOOK
    monkeypatch.setenv("KIT_TEAM", str(team / "notebooks"))
    with pytest.raises(kit.KitError, match="KIT_TEAM should give the full path"):
        kit.incident(SLUG)


def test_what_another_user_left_in_a_public_folder_is_not_loaded(team, monkeypatch):
    team.chmod(0o1777)
    assert places.team_folders(team / "notebooks") == [team]
    monkeypatch.setattr(os, "getuid", lambda: team.stat().st_uid + 1)
    assert places.team_folders(team / "notebooks") == []


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (NOTEBOOK, '"execution_count": 2', '"execution_count": 9', "Run `kit refresh"),
        (NOTEBOOK, "table.assert_as", "# table.assert_as", "No cell calls assert_as_declared"),
        (NOTEBOOK, "kit.run_native(", "kit.explore(", "only a cell with kit.run_native"),
        (NOTEBOOK, "timeout=5)", "timeout=5); kit.explore()", "would go unchecked"),
        (NOTEBOOK, '"name": "stdout"', '"name": "stderr"', "an error or a warning"),
        (NOTEBOOK, "line 9", "/home/me/x.py", "a path or an address"),
        (FOLDER / "incident.toml", "# link =", "link =", "the-bug-report, which is a placeholder"),
        (FOLDER / "incident.toml", "number = 50", "number = 5", "has number = 5"),
        (FOLDER / "incident.toml", "wal-lock-order", "wal", "no earlier lesson"),
        (FOLDER / "incident.toml", '"passed" }', '"crash, some" }', "if the fix were undone"),
        (FOLDER / "incident.toml", '["book"]', '["bok"]', "exercise.replace"),
    ],
)
def test_a_slip_that_would_leave_a_lesson_untested_is_named(team, path, old, new, message):
    edit(path, old, new)
    assert message in problems()


def test_the_templates_notes_must_go(team):
    NOTEBOOK.write_text((places.TEMPLATE / "lesson.ipynb").read_text().replace("TODO: ", ""))
    for note in ("Put yours in its place.", "In yours, keep", "Say how it was noticed"):
        assert f"The notebook still has the template's \"{note}" in problems()
    assert "customers" not in problems()


def test_the_templates_story_must_go_with_its_program(team):
    (FOLDER / "original.c").write_text("#include <stdbool.h>\nbool book(void) { return true; }\n")
    found = problems()
    assert "The notebook still has the template's \"Both customers look" in found
    assert "The notebook still has the template's \"Sell the last seat twice." in found
    assert "incident.toml still has the template's \"An invented example" in found
    assert "Make a program fail" not in found


@pytest.mark.parametrize(
    ("markdown", "is_dead"),
    [
        ("[a](../data/patterns/SLUG.md)", True),
        ("[a](../data/patterns/lock-order.md#no-such-part)", True),
        ("[a][b]\n\n[b]: 99-gone.ipynb", True),
        ("![a](gone.png)", True),
        ("![a](attachment:gone.png)", True),
        ('<a href="gone.html">a</a>', True),
        ("[a](#gone)", True),
        ("[a]()", True),
        ("[a](https://example.com/the-fix)", True),
        ("See https://example.com/the-fix", True),
        ("[a](#The-merged-fix) [b](01-dtensor-cache.ipynb) [c](https://example.community)", False),
        ("`[a](gone.md)` and `https://example.com`", False),
    ],
)
def test_a_dead_link_is_named(team, markdown, is_dead):
    lesson = read(NOTEBOOK)
    lesson.cells.append(nbformat.v4.new_markdown_cell(markdown))
    nbformat.write(lesson, NOTEBOOK)
    assert ("The notebook links to" in problems()) == is_dead


def test_new_leaves_nothing_on_a_full_disk(run_kit, tmp_path, monkeypatch):
    def write(path, content):
        if path.is_relative_to(tmp_path) and path.suffix == ".c":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write_atomically(path, content)

    monkeypatch.setattr(scaffold, "refresh", lambda path, folder: None)
    monkeypatch.setattr(scaffold, "write_atomically", write)
    report = run_kit("new", SLUG, "--dir", tmp_path / "team", status=2)
    assert report == f"kit: Cannot write in {tmp_path / 'team'}: No space left on device.\n"
    assert snapshot(tmp_path) == {}


def test_refresh_keeps_what_is_the_authors(run_kit, team):
    of_notebook = {"authors": [{"name": "The team"}], "jupytext": {"formats": "ipynb,md"}}
    of_cell = {
        "editable": False,
        "jupyter": {"source_hidden": True},
        "slideshow": {},
        "tags": ["a"],
    }
    cell = nbformat.v4.new_code_cell("1", metadata=of_cell | {"ExecuteTime": {}})
    lesson = nbformat.v4.new_notebook(cells=[cell], metadata=of_notebook | {"widgets": {}})
    nbformat.write(lesson, NOTEBOOK)
    NOTEBOOK.chmod(0o640)
    run_kit("refresh")
    lesson = read(NOTEBOOK)
    assert (lesson.metadata, lesson.cells[0].metadata) == (of_notebook | METADATA, of_cell)
    assert NOTEBOOK.stat().st_mode & 0o777 == 0o640


def test_refresh_names_the_cell_that_fails_and_keeps_the_file(run_kit, team):
    edit(NOTEBOOK, '"import time\\n"', '"import tim\\n"')
    before = snapshot(team)
    report = run_kit("refresh", status=2)
    assert "the cell that starts `import threading`.\nModuleNotFoundError" in report
    assert snapshot(team) == before


@pytest.mark.parametrize("content", ["", "[]", "<<<<<<< HEAD", '{"nbformat": 4, "cells": 3}'])
def test_refresh_says_when_a_file_is_no_notebook(run_kit, team, content):
    NOTEBOOK.write_text(content)
    assert "is not a notebook" in run_kit("refresh", NOTEBOOK, status=2)


def test_the_commands_need_a_lesson(run_kit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "There is no lesson here" in run_kit("verify", status=2)
    shutil.copy(places.lessons()[0].notebook, "copy.ipynb")
    assert "is not a lesson's source" in run_kit("refresh", "copy.ipynb", status=2)


@pytest.mark.slow
def test_a_new_lesson_passes_strict_nbval(team):
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "notebooks"]
    nbval = subprocess.run(command, capture_output=True, text=True, check=False)
    assert nbval.returncode == 0, nbval.stdout


@pytest.mark.slow
def test_verify_finds_a_stale_output_and_a_wrong_answer_that_passes(run_kit, team):
    lesson = read(NOTEBOOK)
    lesson.cells[1].outputs[0].data["text/plain"] += "\nAn old line"
    normalise(lesson)
    nbformat.write(lesson, NOTEBOOK)
    shutil.copy(FOLDER / "merged.c", FOLDER / "answers/wrong-unnoticed.c")
    report = run_kit("verify", status=1)
    assert re.findall("FAILED +(.*)", report) == ["the stored outputs", "answers/wrong-unnoticed.c"]
    assert "-An old line" in report
    assert "recording.json.gz, which the site plays, is not what the lesson gives" in report


@pytest.mark.slow
def test_verify_goes_red_when_the_fix_is_undone(run_kit, team):
    shutil.copy(FOLDER / "original.c", FOLDER / "merged.c")
    for path in FOLDER.glob("answers/*"):  # only to save time
        path.unlink()
    report = run_kit("verify", status=1)
    assert re.search(r"stopped at the cell .*kit.compare.*\n *AssertionError", report)
    assert "FAILED  the merged fix" in report
