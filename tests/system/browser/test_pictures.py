"""No text in a figure is clipped, overlapped or faint, and each fits the notebook's pane.

KIT_FRAMES=100 looks at every frame, and not only at a few.
"""

import base64
import os
import re
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from kit.course.authoring.stored import METADATA, read
from kit.view.picture.animation import PLOTLY_TYPE, Animation
from tests.course.lessons.course import LESSONS
from tests.system.browser.lab import PATIENCE_SECONDS
from tests.unit.view.runs import NAMES, outcome, parting

pytestmark = pytest.mark.slow
expect.set_options(timeout=PATIENCE_SECONDS * 1000)

FRAMES = int(os.environ.get("KIT_FRAMES", "3"))
FAULTS = Path(__file__).with_name("legibility.js").read_text()
OF_PLAYERS = """async ([check, frames]) => {
    const faultsOf = eval(check), faults = [];
    const pane = jupyterapp.shell.currentWidget.content.outerNode;
    for (const [number, player] of document.querySelectorAll('.player').entries()) {
        player.scrollIntoView();
        await new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)));
        const slider = player.querySelector('input'), last = Number(slider?.max ?? 0);
        const count = Math.min(frames, last + 1);
        for (let n = 1; n <= count; n++) {
            if (slider && count > 1) {
                slider.value = Math.round((n * (last + 1)) / count) - 1;
                slider.dispatchEvent(new Event('input'));
                await new Promise(drawn => setTimeout(drawn));
            }
            const found = faultsOf(player.querySelector('.player-stage'));
            faults.push(...found.map(fault => `figure ${number}: ${fault}`));
        }
        if (player.offsetHeight > pane.clientHeight) faults.push(`figure ${number} is too tall`);
    }
    return [...new Set([...faults, ...[...document.querySelectorAll('svg.kit')].flatMap(faultsOf)])];
}"""


def bundles_of(lesson):
    """Its stored figures, and its games' first pictures."""
    for cell in read(lesson).cells:
        for data in (output.get("data", {}) for output in cell.get("outputs", ())):
            if PLOTLY_TYPE in data:
                yield data
            elif found := re.search(r"svg\+xml;base64,([^\"]+)", data.get("text/html", "")):
                yield {"text/html": base64.b64decode(found[1]).decode()}


def show(lab, bundles):
    outputs = [nbformat.v4.new_output("display_data", data) for data in bundles]
    cells = [nbformat.v4.new_code_cell("", outputs=[output]) for output in outputs]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=METADATA)
    nbformat.write(notebook, lab.folder / "figures.ipynb")
    lab.open("figures.ipynb")
    lab.trust()
    figures = sum(PLOTLY_TYPE in data for data in bundles)
    expect(lab.page.locator(".player.ready")).to_have_count(figures)
    expect(lab.page.locator("svg.kit")).to_have_count(len(bundles) - figures)


def view(lab, width, theme):
    lab.page.set_viewport_size({"width": width, "height": 768})
    lab.start("apputils:change-theme", theme=f"JupyterLab {theme}")
    expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)


def faults_in_every_view(lab):
    """A theme moves nothing, so one frame will do for the second."""
    views = (1024, "Light", FRAMES), (1024, "Dark", 1), (1366, "Dark", 1), (1366, "Light", FRAMES)
    faults = []
    for width, theme, frames in views:
        view(lab, width, theme)
        found = lab.page.evaluate(OF_PLAYERS, [FAULTS, frames])
        faults += [f"{width} {theme}, {fault}" for fault in found]
    return faults


def test_every_lessons_figures_are_legible(lab):
    show(lab, [data for lesson in LESSONS for data in bundles_of(lesson)])
    assert faults_in_every_view(lab) == []


def test_figures_of_awkward_programs_are_legible_and_the_check_can_fail(lab):
    show(lab, [Animation(outcome(n).trace, parting(n))._repr_mimebundle_() for n in NAMES])
    assert faults_in_every_view(lab) == []

    lab.page.set_viewport_size({"width": 730, "height": 768})  # leaves what a phone has
    expect(lab.page.locator(".player.stacked").first).to_be_visible()
    found = lab.page.evaluate(OF_PLAYERS, [FAULTS, FRAMES])
    assert [fault for fault in found if not fault.endswith("too tall")] == []
    view(lab, 1366, "Light")

    style = lab.page.add_style_tag(
        content=".player tspan { font-size: 30px; fill: #ddd !important }"
    )
    found = lab.page.locator(".player-stage").first.evaluate(FAULTS)
    style.evaluate("style => style.remove()")
    kinds = {fault.partition(":")[0] for fault in found}
    assert kinds == {"clipped", "crosses an edge", "overlap", "faint"}


def test_a_figure_steps_by_button_and_key_and_is_saved_with_no_snapshot(lab):
    show(lab, [Animation(outcome("deadlock").trace)._repr_mimebundle_() | {"image/png": "AAAA"}])
    player = lab.page.locator(".player")
    picture = player.locator(".player-stage")
    last = len(outcome("deadlock").trace.steps)

    picture.click()
    lab.page.keyboard.press("ArrowLeft")
    expect(picture).to_contain_text(f"Step {last - 1} of")
    player.get_by_role("button", name="Previous step").click()
    expect(picture).to_contain_text(f"Step {last - 2} of")
    player.get_by_role("button", name="Play").click()
    lab.page.keyboard.press("Home")
    lab.page.keyboard.press("ArrowRight")
    player.get_by_role("button", name="Next step").click()
    expect(picture).to_contain_text("Step 3 of")

    lab.do("docmanager:save")
    assert read(lab.folder / "figures.ipynb").cells[0].outputs[0].data["image/png"] == "AAAA"
