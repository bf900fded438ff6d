"""The lessons' pages, a team's own included."""

from collections.abc import Callable
from html import escape

from kit.base import places
from kit.course.incidents.schema import read_incident_file
from kit.site import notebook, prose
from kit.site.page import Page, content_beside

_RECORDED = (
    "This is a recorded run of the notebook: the animations play, and answers open with a click. "
    "To run or edit a cell, open the course with `kit start`."
)


def lesson_page(lesson: places.LessonFiles, warn: Callable[[str], object]) -> Page:
    facts = read_incident_file(lesson.folder)
    cells = notebook.read_cells(lesson.notebook)
    if not notebook.is_run(cells):
        warn(f"{lesson.notebook} has cells that were never run, so its page lacks their outputs.")
    content = content_beside(lesson.notebook)
    if cells and cells[0]["cell_type"] == "markdown" and cells[0]["source"].startswith("# "):
        notebook.add_cell(content, cells.pop(0))
    else:
        content.add(f"<h1>{escape(facts.title)}</h1>")
    content.add_frame(f'<div class="notice">{prose.markdown(_RECORDED)}</div>')
    for cell in cells:
        notebook.add_cell(content, cell)
    return Page(
        address=f"lessons/{lesson.slug}.html",
        title=facts.title,
        content=content,
        source=lesson.notebook,
        group=places.part_of(lesson),
        summary=facts.symptom,
        number=lesson.number,
        byline=f"{facts.project} · {facts.minutes} minutes",
    )
