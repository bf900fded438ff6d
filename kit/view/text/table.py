"""Outcomes as a table, with a row for each variant and a column for each scenario."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from kit.base.words import count, shorten
from kit.trace.outcome import Outcome
from kit.trace.steps import Failure, Trace
from kit.trace.verdict import Verdict
from kit.view.findings import failure_account, summary
from kit.view.markup import ALARM_TINT, AMBER_TINT, BLUE_TINT, MONO, RULE, element, escape
from kit.view.misses import miss_brief
from kit.view.wording import printable

_CELL = f"text-align:left;vertical-align:top;padding:6px 10px;border:1px solid {RULE}"
_NARROW = "overflow-wrap:anywhere;min-width:6.5em"  # a call of an atomic is one long word
_ROW = "background-color:transparent"
_SMALL = "font-size:12px;font-weight:normal"
_BULLET = f"{_SMALL};margin-top:3px;padding-left:0.9em;text-indent:-0.9em"
_BRIEF_LENGTH = 80
_MOST_BULLETS = 3
_HOW_OFTEN = {"some": " in some schedules", "every": " in every schedule", None: ""}
_ORIGINS = {"upstream": "upstream", "inferred": "inferred from upstream", "invented": "invented"}


class Row(NamedTuple):
    variant: str
    outcomes: list[Outcome]
    title: str = ""
    origin: str = ""  # empty, like the title, unless an incident declares the variant


class Grid(NamedTuple):
    """Says that a row's outcomes are each of these scenarios under each of these memory models."""

    scenarios: tuple[str, ...]
    models: tuple[str, ...]


def table_text(scenarios: Sequence[str], rows: Sequence[Row]) -> str:
    width = max(map(len, scenarios))
    lines = []
    for row in rows:
        lines.append(row.variant + (row.origin and f": {row.title} ({_ORIGINS[row.origin]})"))
        for scenario, outcome in zip(scenarios, row.outcomes, strict=True):
            lines.append(f"  {scenario:{width}}  {_headline(outcome)} ({_effort(outcome)})")
            lines += (f"  {'':{width}}    {brief}" for brief in _details(outcome))
    return "\n".join(map(printable, lines))


def table_html(scenarios: Sequence[str], rows: Sequence[Row], grid: Grid | None = None) -> str:
    body = "".join(_grid_rows(row, grid) if grid else _row(row) for row in rows)
    if grid and len(grid.scenarios) > 1:
        scenarios = ["Scenario", *(f"on {model}" for model in grid.models)]
    heads = "".join(element("th", escape(name), _CELL) for name in ("Variant", *scenarios))
    content = element("thead", element("tr", heads)) + element("tbody", body)
    style = "border-collapse:collapse;table-layout:auto;margin:0;font-size:13px;line-height:1.4"
    return element("table", content, style)


def _headline(outcome: Outcome) -> str:
    verdicts = dict.fromkeys([outcome.verdict, *(each.verdict for each in outcome.failures)])
    return " or ".join(verdicts) + _HOW_OFTEN[outcome.failing]


def _effort(outcome: Outcome) -> str:
    return count(outcome.executions, "execution") + ("" if outcome.complete else ", unfinished")


def _details(outcome: Outcome) -> Iterator[str]:
    """Each distinct failure, or why there is no verdict."""
    if outcome.verdict is Verdict.INCONCLUSIVE:
        yield summary(outcome)
    traces = (each.trace for each in outcome.counterexamples)
    briefs = list(dict.fromkeys(map(_brief, outcome.failures, traces)))
    if len(briefs) > _MOST_BULLETS:
        briefs[_MOST_BULLETS - 1 :] = [f"and {len(briefs) - _MOST_BULLETS + 1} more"]
    yield from briefs


def _brief(failure: Failure, trace: Trace) -> str:
    """The headline gives the verdict, and a check's message is shown only if there is room."""
    has_room = len(failure_account(failure)) <= _BRIEF_LENGTH
    account = shorten(failure_account(failure, with_message=has_room), 2 * _BRIEF_LENGTH)
    return f"{account.removesuffix('.')}, {miss}." if (miss := miss_brief(trace)) else account


def _unbroken(text: str) -> str:
    """As HTML. A browser would break `a->b` or `timed-join.c` after the hyphen."""
    return " ".join(
        element("span", escape(word), "white-space:nowrap") if "-" in word else escape(word)
        for word in text.split(" ")
    )


def _row(row: Row) -> str:
    cells = element("th", _head(row), _CELL) + "".join(map(_cell, row.outcomes))
    return element("tr", cells, _ROW)


def _grid_rows(row: Row, grid: Grid) -> str:
    """A row for each scenario, so that there are never more columns of results than models."""
    head = f'<th rowspan="{len(grid.scenarios)}" style="{_CELL}">{_head(row)}</th>'
    lines = []
    for name, outcomes in zip(grid.scenarios, batched(row.outcomes, len(grid.models)), strict=True):
        label = element("th", escape(name), f"{_CELL};{_NARROW}") * (len(grid.scenarios) > 1)
        cells = "".join(_cell(outcome, f"{_CELL};{_NARROW}") for outcome in outcomes)
        lines.append(element("tr", head * (not lines) + label + cells, _ROW))
    return "".join(lines)


def _head(row: Row) -> str:
    head = element("div", escape(row.variant), f"font-family:{MONO};white-space:nowrap")
    if row.origin:
        head += element("div", escape(row.title), _SMALL)
        head += element("div", _ORIGINS[row.origin], f"{_SMALL};font-style:italic")
    return head


def _cell(outcome: Outcome, style: str = _CELL) -> str:
    mark, tint = ("✗", ALARM_TINT) if outcome.verdict.is_failure else ("?", AMBER_TINT)
    if outcome.verdict is Verdict.PASSED:
        mark, tint = "✓", BLUE_TINT
    content = element("div", f"{mark} {_headline(outcome)}", "font-weight:bold")
    content += element("div", _effort(outcome), _SMALL)
    for brief in _details(outcome):
        content += element("div", f"• {_unbroken(brief)}", _BULLET)
    return element("td", content, f"{style};background-color:{tint}")
