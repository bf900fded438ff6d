"""The lessons with their times, their prerequisites and how far a learner has come."""

import html
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from kit.catalogue.incident import incident
from kit.course import notebooks, progress
from kit.course.folder import current_folder
from kit.view import markup
from kit.view.markup import element, escape
from kit.view.wording import printable

_HEADINGS = ("Lesson", "Time", "After", "Predicted", "Broke it", "Fixed it")
_CELL = f"padding:6px 12px;text-align:left;border-bottom:1px solid {markup.RULE}"
_NOT_KEPT = "Progress is kept only in a working folder, which `kit start` makes."


@dataclass(frozen=True)
class Lesson:
    name: str  # of its notebook
    title: str
    project: str
    minutes: int
    after: tuple[str, ...]  # the numbers of its prerequisites
    questions: int
    predicted: int
    is_broken: bool
    is_fixed: bool
    is_outdated: bool

    @property
    def number(self) -> str:
        return self.name[:2]

    def facts(self) -> list[str]:
        return [
            f"{self.minutes} min",
            ", ".join(self.after) or "-",
            f"{self.predicted} of {self.questions}" if self.questions else "-",
            "✓ yes" if self.is_broken else "not yet",
            "✓ yes" if self.is_fixed else "not yet",
        ]


@dataclass(frozen=True, repr=False)
class Overview:
    """Displays itself as a table."""

    lessons: tuple[Lesson, ...]
    is_kept: bool

    def __repr__(self) -> str:
        rows = [_HEADINGS, *((f"{e.number} {e.title}", *e.facts()) for e in self.lessons)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return printable("\n".join([*lines, "", *self._remarks()]))

    def _repr_html_(self) -> str:
        rows = ["".join(element("th", heading, _CELL) for heading in _HEADINGS)]
        for lesson in self.lessons:
            address, title = html.escape(quote(lesson.name)), escape(lesson.title)
            link = f'<a href="{address}">{element("b", f"{lesson.number} {title}")}</a>'
            cells = [f"{link}<br>{escape(lesson.project)}", *map(escape, lesson.facts())]
            rows.append("".join(element("td", cell, _CELL) for cell in cells))
        body = "".join(element("tr", row, "background-color:transparent") for row in rows)
        table = element("table", body, "font-size:14px;margin:0 0 8px;table-layout:auto")
        return element("div", table + "".join(element("div", _coded(r)) for r in self._remarks()))

    def _remarks(self) -> list[str]:
        if not self.is_kept:
            return [_NOT_KEPT]
        left = [lesson for lesson in self.lessons if not lesson.is_fixed]
        done = f"Fixed {len(self.lessons) - len(left)} of {len(self.lessons)}."
        return [
            f"{done} Next: {left[0].number} {left[0].title}." if left else done,
            *(newer_notice(lesson.name) for lesson in self.lessons if lesson.is_outdated),
        ]


def lessons() -> Overview:
    """The course, with the progress kept in the working folder that this notebook is in."""
    return overview(current_folder())


def overview(folder: Path | None) -> Overview:
    record = progress.read(folder) if folder else {}
    names = {notebooks.slug_of(name): name for name in notebooks.lesson_names()}
    rows = []
    for slug, name in names.items():
        facts, done = incident(slug), record.get(slug, {})
        standing = folder and notebooks.standing(folder / name)
        rows.append(
            Lesson(
                name=name,
                title=facts.title,
                project=facts.project,
                minutes=facts.minutes,
                after=tuple(
                    names[each][:2] if each in names else each for each in facts.prerequisites
                ),
                questions=len(facts.questions),
                predicted=len(facts.questions.keys() & done.get("predicted", [])),
                is_broken=bool(done.get("broke")),
                is_fixed=bool(done.get("fixed")),
                is_outdated=standing is notebooks.Standing.OUTDATED,
            )
        )
    return Overview(tuple(rows), is_kept=folder is not None)


def newer_notice(name: str, command_ending: str = "") -> str:
    stem = name.removesuffix(".ipynb")
    return (
        f"The course has a newer {stem}. `kit reset {stem}{command_ending}` fetches it, "
        "and keeps a backup of yours."
    )


def _coded(text: str) -> str:
    parts = map(escape, text.split("`"))
    return "".join(element("code", part) if n % 2 else part for n, part in enumerate(parts))
