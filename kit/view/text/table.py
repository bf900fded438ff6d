"""Outcomes as a table, with a row for each variant and a column for each scenario."""

from collections.abc import Iterator, Sequence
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


def table_text(scenarios: Sequence[str], rows: Sequence[Row]) -> str:
    width = max(map(len, scenarios))
    lines = []
    for row in rows:
        lines.append(row.variant + (row.origin and f": {row.title} ({_ORIGINS[row.origin]})"))
        for scenario, outcome in zip(scenarios, row.outcomes, strict=True):
            lines.append(f"  {scenario:{width}}  {_headline(outcome)} ({_effort(outcome)})")
            lines += (f"  {'':{width}}    {brief}" for brief in _details(outcome))
    return "\n".join(map(printable, lines))


def table_html(scenarios: Sequence[str], rows: Sequence[Row], models: int = 0) -> str:
    """If each scenario has a column for each of several `models`, they go one under another."""
    width, cell = (models, f"{_CELL};{_NARROW}") if models else (len(scenarios), _CELL)
    content = ""
    for start in range(0, len(scenarios), width):
        part = slice(start, start + width)
        heads = (element("th", escape(name), cell) for name in ("Variant", *scenarios[part]))
        head = element("tr", "".join(heads))
        body = "".join(_row(row._replace(outcomes=row.outcomes[part]), cell) for row in rows)
        if start:
            content += element("tbody", head + body)
        else:
            content = element("thead", head) + element("tbody", body)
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


def _row(row: Row, style: str) -> str:
    head = element("div", escape(row.variant), f"font-family:{MONO};white-space:nowrap")
    if row.origin:
        head += element("div", escape(row.title), _SMALL)
        head += element("div", _ORIGINS[row.origin], f"{_SMALL};font-style:italic")
    cells = element("th", head, _CELL) + "".join(_cell(each, style) for each in row.outcomes)
    return element("tr", cells, "background-color:transparent")


def _cell(outcome: Outcome, style: str) -> str:
    mark, tint = ("✗", ALARM_TINT) if outcome.verdict.is_failure else ("?", AMBER_TINT)
    if outcome.verdict is Verdict.PASSED:
        mark, tint = "✓", BLUE_TINT
    content = element("div", f"{mark} {_headline(outcome)}", "font-weight:bold")
    content += element("div", _effort(outcome), _SMALL)
    for brief in _details(outcome):
        content += element("div", f"• {_unbroken(brief)}", _BULLET)
    return element("td", content, f"{style};background-color:{tint}")
