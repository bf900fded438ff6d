"""A learner's way from the start page to a passing fix and back, with slips on the way."""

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
OUTPUT = ".jp-OutputArea"
MAIN, WATCHDOG, QUORUM = range(3)  # the game's rows


def keep_only_the_activities(path):
    """The lesson's own cells, and those that they need. test_lab.py runs the rest.

    Returns the number of the answer's cell.
    """
    lesson = read(path)
    code = [cell for cell in lesson.cells if cell.cell_type == "code"]
    lesson.cells = [cell for cell in code if any(mark in cell.source for mark in KEPT)]
    nbformat.write(lesson, path)
    return next(n for n, cell in enumerate(lesson.cells) if cell.source.startswith(MAGIC))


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


def retype(lab, number, text):
    """Types over a cell, which is then the selected one."""
    lab.page.locator(".jp-NotebookPanel:visible .jp-Cell .cm-content").nth(number).click()
    lab.page.keyboard.press("Control+a")
    lab.page.keyboard.press("Delete")
    lab.page.keyboard.insert_text(text)


def run_cell(lab, number):
    """Returns its output."""
    lab.page.evaluate("n => { jupyterapp.shell.currentWidget.content.activeCellIndex = n }", number)
    lab.do("notebook:run-cell")
    return lab.page.locator(".jp-NotebookPanel:visible .jp-Cell").nth(number).locator(OUTPUT)


def submit(lab, number, text):
    retype(lab, number, text)
    run_cell(lab, number)
    return run_cell(lab, number + 1)


def test_a_prediction_a_win_and_a_fix_show_on_the_start_page(lab):
    answer = keep_only_the_activities(lab.folder / LESSON)
    lab.open("start-here.ipynb")
    notebook = lab.page.locator(".jp-NotebookPanel:visible")
    row = notebook.get_by_role("row").filter(has_text="flight recorder")
    fixed = row.get_by_role("cell").last
    expect(fixed).to_have_text("not yet")  # before anything has run

    row.get_by_role("link").click()
    lab.wait_for(LESSON)
    expect(notebook.locator(".jp-OutputArea-output")).to_have_count(0)
    assert lab.page.evaluate("jupyterapp.commands.label('docmanager:save')") == "Save Notebook"

    for too_early in (answer, answer + 1):
        expect(run_cell(lab, too_early)).to_contain_text("choose Run > Run All Above")

    lab.do("notebook:run-all-cells")
    answer_a_question(notebook)
    win_the_game(notebook)
    expect(notebook).to_contain_text("Not yet: your fix fails")  # the starter
    expect(notebook).to_contain_text("Hint 1 of")

    grade = submit(lab, answer, MAGIC + "void reset_all(void) {\n    size_ = zero;\n}")
    expect(notebook).to_contain_text("answer.c:3: error")
    expect(grade).to_contain_text("There is no `answer` now")

    submit(lab, answer, MAGIC + "void reset_al(void) {}")
    expect(grade).to_contain_text("The nearest name that you may define is reset_all.")

    wrong, right = (MAGIC + (ANSWERS / f).read_text() for f in ("wrong-sleep.c", "right-scan.c"))
    submit(lab, answer, wrong)
    expect(notebook).to_contain_text("Not yet: your fix fails in the scenario overlap.")
    expect(notebook.locator(".js-plotly-plot")).to_contain_text("watchdog")

    submit(lab, answer, right)
    expect(notebook).to_contain_text("Your fix passes every schedule")
    expect(notebook.locator(".js-plotly-plot")).to_have_count(0)
    notebook.get_by_text("From the merged fix (-)").click()
    expect(notebook.get_by_text("reset_epoch_start_idx_").last).to_be_visible()

    # The first is run and fails. JupyterLab runs no empty cell, and the last is only typed.
    for text, is_run in (("// mine\n" + wrong, True), ("", True), (wrong, False)):
        retype(lab, answer, text)
        if is_run:
            run_cell(lab, answer)
        expect(run_cell(lab, answer + 1)).to_contain_text("There is no `answer` now")
        retype(lab, answer, right)
        expect(run_cell(lab, answer)).to_have_text("")

    retype(lab, answer, wrong)
    lab.do("notebook:create-console")
    lab.page.locator(".jp-CodeConsole-promptCell .cm-content").fill("kit.grade(answer, incident)")
    lab.do("console:run-forced")
    expect(lab.page.locator(".jp-CodeConsole")).to_contain_text("There is no `answer` now")

    lab.page.get_by_role("tab", name="start-here.ipynb").click()
    lab.do("notebook:run-all-cells")
    expect(fixed).to_have_text("✓ yes")
    expect(row.get_by_role("cell").nth(-2)).to_have_text("✓ yes")
    expect(row.get_by_role("cell").nth(-3)).to_contain_text("1 of 3")
    expect(notebook).to_contain_text("Fixed 1 of")


def test_a_lesson_outlives_its_kernel_and_a_reset(lab, run_kit):
    name = "00-wal-lock-order.ipynb"
    lesson = read(lab.folder / name)
    marks = ("import kit", "kit.predict(", "](patterns/")
    lesson.cells = [next(cell for cell in lesson.cells if mark in cell.source) for mark in marks]
    nbformat.write(lesson, lab.folder / name)
    notebook = lab.page.locator(".jp-NotebookPanel:visible")
    panel = notebook.locator(".kit-panel")

    lab.open(name)
    lab.do("notebook:run-all-cells")
    expect(panel).to_be_visible()
    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(panel).to_contain_class("jupyter-widgets-disconnected")
    drawn = panel.evaluate(
        """panel => [panel, ...panel.querySelectorAll('.jupyter-widgets-disconnected')]
            .map(each => getComputedStyle(each, '::before'))
            .filter(style => style.display !== 'none').map(style => style.content)"""
    )
    assert ["kernel has ended" in each for each in drawn] == [True]

    lab.do("docmanager:save")
    lab.open(name)
    question = notebook.locator(OUTPUT, has_text="Predict.")
    expect(question).to_contain_text("Run this cell to answer.")
    assert "Right." not in question.text_content()

    retype(lab, 0, "# not saved")
    assert "File > Save Notebook As" in run_kit("reset", "00", lab.folder)
    restored = (lab.folder / name).read_bytes()
    lab.start("docmanager:save-as")
    lab.page.locator(".jp-Dialog input").fill("mine.ipynb")
    lab.page.locator(".jp-Dialog .jp-mod-accept").click()
    lab.page.get_by_role("button", name="Discard").click()
    expect(lab.page.get_by_role("tab", name=name)).to_have_count(0)
    assert read(lab.folder / "mine.ipynb").cells[0].source == "# not saved"
    assert (lab.folder / name).read_bytes() == restored

    lab.open("backups/00-wal-lock-order-1.ipynb")
    notebook.locator("a[href*='patterns/']").first.click()
    lab.page.wait_for_function(
        "jupyterapp.shell.currentWidget.context?.path.startsWith('patterns/')"
    )


def test_the_reference_opens_rendered_in_the_working_copy(lab):
    lab.open("start-here.ipynb")
    page = lab.page
    expect(page.get_by_text("Part two", exact=True)).to_be_visible()
    expect(page.get_by_text("Part three", exact=True)).to_be_visible()
    page.get_by_role("link", name="from the symptom to the likely pattern").click()
    page.locator(".jp-Notebook:visible a[href*='patterns/lock-order.ipynb']").first.click()
    pattern = page.locator(".jp-Notebook:visible", has_text="Safe designs")
    expect(pattern.locator("h1")).to_be_visible()
    pattern.locator("a[href*='00-wal-lock-order']").first.click()
    page.wait_for_function(
        "jupyterapp.shell.currentWidget?.context?.path === '00-wal-lock-order.ipynb'"
    )
