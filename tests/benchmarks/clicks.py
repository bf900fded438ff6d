"""Time clicks on each lesson's game in real JupyterLab: python -m tests.benchmarks.clicks

A click is timed until the frame that shows its new picture. A bare ipywidgets button is timed in
the same run, to tell a busy machine from a slow panel. A missed budget fails nothing.
"""

import os
import random
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import nbformat

from kit.course.authoring.stored import read
from tests.course.lessons.course import LESSONS
from tests.system.browser.lab import open_lab

BUDGET_MS = 150
CLICKS = 40
BARE_BUTTON = """
import ipywidgets as _widgets
_label, _button = _widgets.HTML("0"), _widgets.Button()
_button.on_click(lambda _: setattr(_label, "value", str(int(_label.value) + 1)))
_widgets.VBox([_button, _label.add_class("count")]).add_class("bare")
"""
TIME_CLICK = """([button, watched]) => new Promise(resolve => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    }).observe(watched, {childList: true, subtree: true});
    button.click();
    setTimeout(() => resolve(null), 10000);  // a move can leave the picture as it was
})"""


def up_to_its_game(path):
    """The lesson's code as far as its first game, and then a bare button."""
    lesson = read(path)
    cells = [cell for cell in lesson.cells if cell.cell_type == "code"]
    last = next((n for n, cell in enumerate(cells) if "kit.play(" in cell.source), None)
    if last is None:
        return None
    sources = [cell.source for cell in cells[: last + 1]]
    lesson.cells = list(map(nbformat.v4.new_code_cell, [*sources, BARE_BUTTON]))
    return lesson


def time_clicks(page):
    """Milliseconds for random moves, and for the bare button between them."""

    def timed(button, watched):
        milliseconds = page.evaluate(
            TIME_CLICK, [button.element_handle(), watched.element_handle()]
        )
        page.wait_for_timeout(100)  # the rest of the panel's messages arrive
        return milliseconds

    rng, moves, bare = random.Random(0), [], []
    page.locator(".bare").wait_for()
    panel = page.locator(".kit-panel", has=page.locator(".kit-picture"))
    picture = panel.locator(".kit-picture")
    picture.scroll_into_view_if_needed()
    while len(moves) < CLICKS:
        if options := panel.locator(".kit-move:not(.kit-idle):visible").all():
            moves.append(timed(rng.choice(options), picture))
            bare.append(timed(page.locator(".bare button"), page.locator(".bare .count")))
        else:
            timed(panel.locator("button", has_text="Reset"), picture)
    return list(filter(None, moves)), bare


def main():
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None:
        print("Clicks were not timed: Chromium is not on the PATH.")
        return
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, {CLICKS} clicks a lesson")
    with tempfile.TemporaryDirectory() as home, open_lab(Path(home), chromium) as lab:
        for path in map(Path, sys.argv[1:] or LESSONS):
            if (lesson := up_to_its_game(path)) is None:
                continue
            nbformat.write(lesson, lab.folder / path.name)
            lab.open(path.name)
            lab.do("notebook:run-all-cells")
            moves, bare = time_clicks(lab.page)
            lab.do("docmanager:save")
            median, slow = statistics.median(moves), statistics.quantiles(moves, n=10)[-1]
            print(
                f"{path.stem:24} median {median:4.0f} ms, 90th percentile {slow:4.0f} ms, "
                f"{median / statistics.median(bare):.1f} × a bare button  "
                f"{'within' if slow <= BUDGET_MS else 'OVER'} {BUDGET_MS} ms"
            )


if __name__ == "__main__":
    main()
