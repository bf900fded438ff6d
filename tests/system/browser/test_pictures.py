"""No text in a figure is clipped, overlapped or faint, and each fits the notebook's pane.

KIT_FRAMES=100 looks at every frame, and not only at a few.
"""

import base64
import json
import os
import re
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from kit.course.authoring.stored import METADATA, read
from kit.view.picture.animation import PLOTLY_TYPE, Animation
from kit.view.picture.live_picture import LivePicture
from kit.view.picture.scene import Size
from tests.course.lessons.course import LESSONS
from tests.system.browser.lab import PATIENCE_SECONDS
from tests.unit.view.runs import outcome, parting
from tests.unit.view.weak_runs import WEAK_NAMES, result

pytestmark = pytest.mark.slow
expect.set_options(timeout=PATIENCE_SECONDS * 1000)

FRAMES = int(os.environ.get("KIT_FRAMES", "2"))
AWKWARD = "crowd", "deep spinners", "long", "long line", "markup", "spinner", "stuck parent"
SIZES = Size.NARROW, Size.PHONE
FAULTS = Path(__file__).with_name("legibility.js").read_text()
# Each takes the place of the open notebook's figure in turn, since a page of them all is slow.
OF_PICTURES = """async ([check, pictures, frames, width]) => {
    const faultsOf = eval(check), faults = [];
    const pane = jupyterapp.shell.currentWidget.content.outerNode;
    const output = document.querySelector('.player').parentNode;
    for (const [name, picture] of pictures) {
        const player = Object.assign(document.createElement('figure'), {className: 'player'});
        player.style.width = width;
        output.replaceChildren(player);
        const note = node => faults.push(...faultsOf(node).map(fault => `${name}: ${fault}`));
        if (picture.startsWith('<svg')) {
            player.innerHTML = picture;
            note(player.firstChild);
            continue;
        }
        await kitPlayer(player, JSON.parse(picture));
        if (!width && player.offsetHeight > pane.clientHeight) faults.push(`${name}: too tall`);
        const slider = player.querySelector('input'), last = Number(slider?.max ?? 0);
        const count = Math.min(frames, last + 1);
        for (let n = count; n > 0; n--) {
            if (n < count) {
                slider.value = Math.round((n * (last + 1)) / count) - 1;
                slider.dispatchEvent(new Event('input'));
                await player.redraw();
            }
            note(player.querySelector('.player-stage'));
        }
    }
    return [...new Set(faults)];
}"""


@pytest.fixture
def player(lab):
    """A figure as an earlier JupyterLab saved it, with a snapshot."""
    data = Animation(outcome("deadlock").trace)._repr_mimebundle_() | {"image/png": "AAAA"}
    cell = nbformat.v4.new_code_cell("", outputs=[nbformat.v4.new_output("display_data", data)])
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata=METADATA)
    nbformat.write(notebook, lab.folder / "figures.ipynb")
    lab.open("figures.ipynb")
    expect(lab.page.locator(".player.ready")).to_be_visible()
    return lab.page.locator(".player")


def view(lab, width, theme):
    lab.page.set_viewport_size({"width": width, "height": 768})
    lab.start("apputils:change-theme", theme=f"JupyterLab {theme}")
    expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)


def faults(lab, pictures, width=""):
    return lab.page.evaluate(OF_PICTURES, [FAULTS, pictures, FRAMES, width])


def faults_in_every_view(lab, pictures):
    """Each picture is drawn at both widths, and in one theme at each: a theme moves nothing."""
    views = (1024, "Light", 0), (1024, "Dark", 1), (1366, "Dark", 0), (1366, "Light", 1)
    found = []
    for width, theme, half in views:
        view(lab, width, theme)
        found += [f"{width} {theme}, {fault}" for fault in faults(lab, pictures[half::2])]
    return found


def stored_pictures(lesson):
    """Its figures, and the first picture of each game."""
    for number, cell in enumerate(read(lesson).cells):
        for data in (output.get("data", {}) for output in cell.get("outputs", ())):
            name = f"{lesson.stem}, cell {number}"
            if PLOTLY_TYPE in data:
                yield [name, json.dumps(data[PLOTLY_TYPE])]
            elif still := re.search(r'xml;base64,(.*?)"', data.get("text/html", "")):
                yield [name, base64.b64decode(still[1]).decode()]


def test_every_lessons_figures_are_legible(lab, player):
    pictures = [picture for lesson in LESSONS for picture in stored_pictures(lesson)]
    assert len(pictures) >= 3 * len(LESSONS)
    assert faults_in_every_view(lab, pictures) == []


def test_figures_of_awkward_programs_are_legible_on_a_phone_too(lab, player):
    figures, games = [], []
    for name in AWKWARD:
        trace = outcome(name).trace
        bundle = Animation(trace, parting(name))._repr_mimebundle_()
        figures.append([name, json.dumps(bundle[PLOTLY_TYPE])])
        games += [[name, LivePicture(trace).svg(trace, {}, "", size)] for size in SIZES]
    assert faults_in_every_view(lab, figures + games) == []
    assert faults(lab, figures, "328px") == []
    expect(player).to_contain_class("stacked")


def test_figures_of_missed_stores_are_legible(lab, player):
    figures, games = [], []
    for name in WEAK_NAMES:
        trace, parts = result(name).trace, result(name).outcome.parting
        bundle = Animation(trace, parts)._repr_mimebundle_()
        figures.append([name, json.dumps(bundle[PLOTLY_TYPE])])
        games += [[name, LivePicture(trace).svg(trace, {}, "", size)] for size in SIZES]
    assert faults_in_every_view(lab, figures + games) == []
    assert faults(lab, figures, "328px") == []


def test_the_check_sees_each_kind_of_fault(lab, player):
    style = lab.page.add_style_tag(
        content=".player tspan { font-size: 30px; fill: #ddd !important }"
    )
    found = player.locator(".player-stage").evaluate(FAULTS)
    style.evaluate("style => style.remove()")
    kinds = {fault.partition(":")[0] for fault in found}
    assert kinds == {"clipped", "crosses an edge", "overlap", "faint"}


def test_a_figure_steps_by_button_and_key_and_takes_no_new_snapshot(lab, player):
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
