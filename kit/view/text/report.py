"""An outcome as a report, in text for a terminal and in HTML for a notebook."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from kit.base.words import shorten
from kit.trace.outcome import Outcome
from kit.trace.steps import Parting, Trace
from kit.trace.verdict import Verdict
from kit.view import findings, markup, wording
from kit.view.markup import element, escape
from kit.view.text.columns import WIDTH, columns_html, columns_text
from kit.view.waiting import wait_sentences

_MOST_ITEMS = 20
_MOST_OUTPUT_LINES = 30
_HOW_OFTEN = {"some": "Some schedules fail and others pass.", "every": "Every schedule fails."}


@dataclass(frozen=True)
class _Sentence:
    text: str


@dataclass(frozen=True)
class _Columns:
    trace: Trace
    parting: Parting | None


@dataclass(frozen=True)
class _List:
    title: str
    items: tuple[str, ...]


@dataclass(frozen=True)
class _Verbatim:
    title: str
    text: str


type _Section = _Sentence | _Columns | _List | _Verbatim


def report_text(outcome: Outcome, replay_call: str | None) -> str:
    # The summary is not wrapped, so that it can be searched for and quoted as one line.
    parts = [findings.summary(outcome), *map(_as_text, _sections(outcome, replay_call))]
    return wording.printable("\n\n".join(parts))


def report_html(outcome: Outcome, replay_call: str | None) -> str:
    parts = report_parts_html(outcome, replay_call)
    return element("div", "".join(parts), "line-height:1.45;word-wrap:break-word")


def report_parts_html(outcome: Outcome, replay_call: str | None) -> tuple[str, str]:
    """The headline, and all the rest."""
    if outcome.verdict.is_failure:
        colour, sign = markup.ALARM, "✕"
    elif outcome.verdict is Verdict.PASSED:
        colour, sign = markup.GREEN, "✓"
    else:
        colour, sign = markup.AMBER, "?"
    headline = markup.banner(element("b", f"{sign} {escape(findings.summary(outcome))}"), colour)
    sections = (
        element("div", _as_html(section), "margin-top:8px")
        for section in _sections(outcome, replay_call)
    )
    return headline, "".join(sections)


def _sections(outcome: Outcome, replay_call: str | None) -> Iterator[_Section]:
    searched = f"{_HOW_OFTEN.get(outcome.failing or '', '')} {findings.coverage(outcome)}".strip()
    if searched:
        yield _Sentence(searched)
    if outcome.trace and (outcome.counterexamples or not outcome.coverage):
        yield from _run(outcome.trace, outcome.parting)
    if outcome.advice:
        yield _Sentence(findings.ADVICE[outcome.advice])
    yield from _list("Other failures", list(map(findings.failure_sentence, outcome.failures[1:])))
    told = [failure.how for failure in outcome.failures[:1]]
    races = [findings.race_account(race) for race in outcome.races if race not in told]
    yield from _list("Data races", races)
    if not outcome.verdict.is_failure:
        yield from _list("What the model assumes", list(findings.assumptions(outcome)))
    if replay_call:
        yield _Verbatim("Replay", replay_call)


def _run(trace: Trace, parting: Parting | None) -> Iterator[_Section]:
    if trace.steps:
        yield _Columns(trace, parting)
        yield from _list("Who waits for whom", wait_sentences(trace))
    if parting:
        yield _Sentence(wording.parting_sentence(trace, parting))
    if trace.output.strip():
        lines = trace.output.rstrip().split("\n")
        shown = [shorten(line, 500) for line in lines[-_MOST_OUTPUT_LINES:]]
        cut = f" (the last {len(shown)} of {len(lines):,} lines)" if len(shown) < len(lines) else ""
        yield _Verbatim(f"Output{cut}", "\n".join(shown))


def _list(title: str, items: list[str]) -> Iterator[_Section]:
    if len(items) > _MOST_ITEMS:
        items = [*items[: _MOST_ITEMS - 1], f"… and {len(items) - _MOST_ITEMS + 1} more."]
    if items:
        yield _List(title, tuple(items))


def _as_text(section: _Section) -> str:
    match section:
        case _Sentence(text):
            return textwrap.fill(text, WIDTH, break_on_hyphens=False)
        case _Columns(trace, parting):
            return columns_text(trace, parting)
        case _List(title, items):
            bullet = textwrap.TextWrapper(WIDTH, "  - ", "    ", break_on_hyphens=False)
            return "\n".join([f"{title}:", *map(bullet.fill, items)])
        case _Verbatim(title, text):
            return f"{title}:\n{textwrap.indent(text, '  ')}"


def _as_html(section: _Section) -> str:
    match section:
        case _Sentence(text):
            return escape(text)
        case _Columns(trace, parting):
            return columns_html(trace, parting)
        case _List(title, items):
            bullets = "".join(element("li", escape(item)) for item in items)
            return element("b", title) + element("ul", bullets, "margin:0")
        case _Verbatim(title, text):
            style = (
                f"margin:0;padding:4px 8px;white-space:pre-wrap;background-color:{markup.GREY_TINT}"
            )
            return element("b", title) + element("pre", escape(text), style)
