"""A learner's way from the start page to a passing fix, and back."""

import nbformat
import pytest
from playwright.sync_api import expect

from kit.catalogue.incident import INCIDENTS
from tests.browser.lab import PATIENCE_SECONDS
from tests.lessons.refresh import read

pytestmark = pytest.mark.slow
expect.set_options(timeout=PATIENCE_SECONDS * 1000)

LESSON = "03-flight-recorder.ipynb"
ANSWERS = INCIDENTS / "flight-recorder/answers"
MAGIC = "%%c answer incident.original\n"


def keep_only_the_exercise(path):
    """test_lab.py runs the rest of the lesson."""
    lesson = read(path)
    opening = next(cell for cell in lesson.cells if cell.cell_type == "code")
    exercise = map(nbformat.v4.new_code_cell, (MAGIC, "kit.grade(answer, incident)"))
    lesson.cells = [opening, *exercise]
    nbformat.write(lesson, path)


def submit(lab, notebook, text):
    notebook.locator(".cm-content").nth(1).click()
    lab.page.keyboard.press("Control+a")
    lab.page.keyboard.insert_text(MAGIC + text)
    lab.do("notebook:run-all-cells")


def test_a_wrong_fix_then_a_right_one_shows_on_the_start_page(lab):
    keep_only_the_exercise(lab.folder / LESSON)
    lab.open("start-here.ipynb")
    notebook = lab.page.locator(".jp-NotebookPanel:visible")
    row = notebook.get_by_role("row").filter(has_text="flight recorder")
    fixed = row.get_by_role("cell").last
    expect(fixed).to_have_text("not yet")  # before anything has run

    row.get_by_role("link").click()
    lab.page.wait_for_function(
        """name => {
            const panel = jupyterapp.shell.currentWidget;
            return panel.context.path === name
                && panel.sessionContext.session?.kernel?.status === 'idle';
        }""",
        arg=LESSON,
    )
    expect(notebook.locator(".jp-OutputArea-output")).to_have_count(0)

    submit(lab, notebook, "void reset_all(void) {\n    size_ = zero;\n}")
    expect(notebook).to_contain_text("answer.c:3: error")

    submit(lab, notebook, (ANSWERS / "wrong-sleep.c").read_text())
    expect(notebook).to_contain_text("Not yet: your fix fails in the scenario overlap.")
    expect(notebook.locator(".js-plotly-plot")).to_contain_text("watchdog")

    submit(lab, notebook, (ANSWERS / "right-scan.c").read_text())
    expect(notebook).to_contain_text("Your fix passes every schedule")
    expect(notebook.locator(".js-plotly-plot")).to_have_count(0)
    notebook.get_by_text("From the merged fix (-)").click()
    expect(notebook.get_by_text("reset_epoch_start_idx_").last).to_be_visible()

    lab.page.get_by_role("tab", name="start-here.ipynb").click()
    lab.do("notebook:run-all-cells")
    expect(fixed).to_have_text("✓ yes")
    expect(notebook).to_contain_text("Fixed 1 of")
