"""A learner's way from the start page to a passing fix, and back."""

import nbformat
import pytest
from playwright.sync_api import expect

import kit
from kit.base.places import INCIDENTS
from kit.course.authoring.stored import read
from tests.system.browser.lab import PATIENCE_SECONDS

pytestmark = pytest.mark.slow
expect.set_options(timeout=PATIENCE_SECONDS * 1000)

SLUG = "flight-recorder"
LESSON = f"03-{SLUG}.ipynb"
ANSWERS = INCIDENTS / SLUG / "answers"
MAGIC = "%%c answer incident.original\n"
SET_UP = ("import kit", "original = incident.original", "def check(", "def overlap(")
KEPT = (*SET_UP, "kit.predict(", "kit.play(", MAGIC, "kit.grade(", "kit.hints(")
MAIN, WATCHDOG, QUORUM = range(3)  # the game's rows


def keep_only_the_activities(path):
    """The lesson's own cells, and those that they need. test_lab.py runs the rest."""
    lesson = read(path)
    code = [cell for cell in lesson.cells if cell.cell_type == "code"]
    lesson.cells = [cell for cell in code if any(mark in cell.source for mark in KEPT)]
    nbformat.write(lesson, path)


def answer_a_question(notebook):
    options = kit.incident(SLUG).questions["late-watchdog"].options
    right = next(number for number, option in enumerate(options) if option.correct)
    question = notebook.locator(".jp-Cell", has_text='"late-watchdog"')
    question.locator(".kit-panel button").nth(right).click()
    expect(question).to_contain_text(f"Right. {options[right].explanation}")


def win_the_game(notebook):
    game = notebook.locator(".kit-panel", has=notebook.page.locator(".kit-picture"))

    def button(text):
        return game.locator("button:visible", has_text=text)

    def run(row, until):
        button("Run until blocked").nth(row).click()
        expect(game).to_contain_text(until)

    run(MAIN, until="main waits for quorum to end")
    run(WATCHDOG, until="watchdog has ended")
    button("Hint").click()
    expect(game).to_contain_text("No failure can be reached from here")
    button("Undo").click()
    expect(button("watchdog: call retire_id")).to_be_visible()
    run(QUORUM, until="quorum has ended")
    run(WATCHDOG, until="You broke it!")


def submit(lab, notebook, text):
    notebook.locator(".cm-content", has_text=MAGIC.strip()).click()
    lab.page.keyboard.press("Control+a")
    lab.page.keyboard.insert_text(MAGIC + text)
    lab.do("notebook:run-all-below")


def test_a_prediction_a_win_and_a_fix_show_on_the_start_page(lab):
    keep_only_the_activities(lab.folder / LESSON)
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

    lab.do("notebook:run-all-cells")
    answer_a_question(notebook)
    win_the_game(notebook)
    expect(notebook).to_contain_text("Not yet: your fix fails")  # the starter
    expect(notebook).to_contain_text("Hint 1 of")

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
    expect(row.get_by_role("cell").nth(-2)).to_have_text("✓ yes")
    expect(row.get_by_role("cell").nth(-3)).to_contain_text("1 of 3")
    expect(notebook).to_contain_text("Fixed 1 of")
