import html
import re
from dataclasses import replace

import pytest

from kit.trace.outcome import Counterexample
from kit.trace.verdict import Verdict
from kit.view import findings
from kit.view.folding import fold
from kit.view.text.report import report_html, report_text
from tests.unit.view.runs import MARKUP, NAMES, outcome, parting


def visible(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


REPORTS = [report_text, lambda *arguments: visible(report_html(*arguments))]


@pytest.mark.parametrize("report", REPORTS)
def test_a_failure_reads_as_sentence_columns_waits_and_replay(report):
    found = outcome("deadlock")
    text = report(found, "kit.replay(it)")
    parts = [
        findings.summary(found),
        "pthread_mutex_lock(&right);",
        "waits for left, held by main",
        "nearest passing run",
        "kit.replay(it)",
    ]
    assert re.search(".*".join(map(re.escape, parts)), text, re.DOTALL)


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("self-deadlock", "main waits for door, which it holds itself"),
        ("ended holder", "main waits for door, held by leaver, which has ended"),
        ("no signal", "main waits for a signal on bell"),
        ("way back", "Its stack: descend"),
        ("spinner", "Its stack: await_ready"),
        ("stuck child", "keeper was not copied by the fork, in step"),
        ("lost update", "writes total = 1  <== the failing thread reads this write"),
    ],
)
def test_the_report_explains(name, phrase):
    assert phrase in report_text(outcome(name), None)


@pytest.mark.parametrize("name", NAMES)
def test_text_below_the_summary_fits_100_columns(name):
    assert max(map(len, report_text(outcome(name), None).split("\n")[1:])) <= 100


def test_threads_have_columns_of_their_own():
    text = report_text(outcome("lost update"), None)
    headings = {line for line in text.split("\n") if re.fullmatch(r" +\[.*\]", line)}
    assert len(headings) == len({line.index("[") for line in headings}) == 3


@pytest.mark.parametrize("name", ["long", "crowd", "lost update"])
def test_folding_keeps_the_failure_its_cause_and_every_switch(name):
    trace = outcome(name).trace
    rows = fold(trace, parting(name))
    steps = range(len(trace.steps))
    assert [n for row in rows for n in (row if isinstance(row, range) else [row])] == list(steps)
    switches = [n for n in steps[1:] if trace.steps[n].thread != trace.steps[n - 1].thread]
    assert {*steps[-8:], trace.failure.cause, *switches, *(n - 1 for n in switches)} <= set(rows)


def test_thousands_of_switches_make_a_short_report():
    found = outcome("lost update")
    trace = replace(found.trace, steps=found.trace.steps * 1000)
    text = report_text(replace(found, counterexamples=(Counterexample(trace),)), None)
    assert text.count("\n") < 500
    assert all(
        phrase in text for phrase in ("turns of", "<== the failing thread reads", "<== the failure")
    )


def test_a_long_loop_makes_a_short_report():
    text = report_text(outcome("long"), None)
    assert len(outcome("long").trace.steps) > 200
    assert text.count("\n") < 90
    assert "folded" in text


@pytest.mark.parametrize("report", REPORTS)
def test_a_pass_has_assumptions_and_no_columns_unless_it_is_a_replay(report):
    passed = outcome("pass")
    text = " ".join(report(passed, None).split())
    assert passed.assumptions
    assert all(
        sentence in text for sentence in (findings.coverage(passed), *findings.assumptions(passed))
    )
    assert "total = 7" not in text
    assert "writes total = 7" in report(replace(passed, coverage=None), None)


def test_other_failures_get_a_sentence_each():
    first, other = outcome("deadlock"), outcome("self-deadlock")
    both = replace(first, counterexamples=first.counterexamples + other.counterexamples)
    text = " ".join(report_text(replace(both, failing="every"), None).split())
    assert f"Other failures: - {findings.summary(other)}" in text
    assert "Every schedule fails." in text


def test_markup_and_control_characters_stay_text():
    page = report_html(outcome("markup"), MARKUP)
    assert set(re.findall(r"<(\w+)", page)) <= {"div", "b", "i", "span", "ul", "li", "pre"}
    assert "$x$" not in page
    assert MARKUP in visible(page)
    assert "\x1b" in outcome("markup").trace.output
    assert "\x1b" not in report_text(outcome("markup"), None)


@pytest.mark.parametrize(
    ("name", "verdict", "mark"),
    [
        ("long", Verdict.USE_AFTER_FREE, "the cause"),
        ("lost update", Verdict.ASSERTION, "the failing thread reads this write"),
        ("lost update", Verdict.DATA_RACE, "the racing access"),
    ],
)
def test_only_the_end_of_used_memory_is_called_the_cause(name, verdict, mark):
    found = outcome(name)
    trace = replace(found.trace, failure=replace(found.trace.failure, verdict=verdict))
    text = report_text(replace(found, counterexamples=(Counterexample(trace),)), None)
    assert set(re.findall(r"<== ([\w ]*\w)", text)) == {mark, "the failure"}


@pytest.mark.parametrize("call", ["kit check 'a\n\nb.c'", None])
def test_a_diagnosis_follows_the_run_whatever_the_replay_call_holds(call):
    bare = report_text(outcome("deadlock"), None)
    replay = report_text(outcome("deadlock"), call).removeprefix(bare)
    assert report_text(outcome("deadlock"), call, "Likely.") == f"{bare}\n\nLikely.{replay}"
