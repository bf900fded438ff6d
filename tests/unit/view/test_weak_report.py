"""What a report says of stale reads, late stores, x86 and the remedy."""

import json
from dataclasses import replace

import pytest

import kit
from kit.base.places import HOME
from kit.cli import main
from kit.view.text.report import report_html
from tests.unit.view.weak_runs import DOOR, WEAK_NAMES, both_enter, program, result


def said(found):
    return " ".join(repr(found).split())


def test_a_stale_read_is_told_with_both_stores():
    found = result("message")
    (sentence,) = found.stale
    assert sentence == (
        "At step 6 (wm_message_bug.c:17), main reads result = 0, its initial value. "
        "It misses the 42 that worker stored at step 2 (wm_message_bug.c:8)."
    )
    assert "reads result = 0 (missing worker's 42)" in said(found)
    assert "<== a stale read" in said(found)
    assert "<== the store that is missed" in said(found)
    assert "reads this write" not in said(found)
    assert "at step 6, where main reads worker's 42 instead." in said(found)


def test_a_late_store_says_what_the_variable_stays():
    found = result("late store")
    assert "stores 2 in x, but that lands before the 1 that main stored" in found.stale[0]
    assert found.stale[0].endswith("So x stays 1.")
    assert "<== a late store" in said(found)
    assert "where other has its store land after main's 1." in said(found)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("many stores", "It misses 6 newer stores, the last being the 800000000 that other"),
        ("late update", "What it writes back lands before that too."),
        ("failed exchange", "main reads state = 0, its initial value. It misses the 1"),
        ("from Python", "reads wants[0] = 0"),
    ],
)
def test_other_kinds_of_miss(name, words):
    (sentence,) = result(name).stale
    assert words in sentence


def test_the_passing_run_parts_at_the_stale_read_though_its_step_began_earlier():
    outcome = result("second on its line").outcome
    assert any(each.missed for each in outcome.trace.steps[outcome.parting.step].effects[1:])


@pytest.mark.parametrize(
    ("name", "fails_on_x86", "words"),
    [
        ("sleeper", True, "x86 can do this too"),
        ("message", False, "a complete search under its model finds no such failure"),
        ("message", False, "a compiler that reorders the accesses, even in a build for x86"),
    ],
)
def test_it_says_whether_x86_can(name, fails_on_x86, words):
    assert result(name).fails_on_x86 is fails_on_x86
    assert words in said(result(name))


def test_x86_may_fail_in_another_run_than_the_one_shown():
    found = result("message")
    elsewhere = replace(found, outcome=replace(found.outcome, fails_on_x86=True))
    assert "cannot make this very run, but the program fails there too" in said(elsewhere)


def test_a_replay_claims_only_what_its_one_run_shows():
    again = kit.replay(*program("message"), result("message").schedule)
    assert (again.stale, again.fails_on_x86, again.remedy) == (result("message").stale, None, ())
    assert "To learn whether another run fails on x86" in said(again)
    assert kit.replay(*program("sleeper"), result("sleeper").schedule).fails_on_x86


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("message", "c:9, change the store from memory_order_relaxed to memory_order_release."),
        ("sleeper", "c:9, add atomic_thread_fence(memory_order_seq_cst) after the store."),
        ("built-ins", "add __atomic_thread_fence(__ATOMIC_SEQ_CST) after the store."),
        ("two flags", "each store from std::memory_order_release to std::memory_order_seq_cst."),
        ("exchange acquires", "to memory_order_acquire (memory_order_acquire on failure)."),
        ("refcount_free_bug.c", "read-modify-write from memory_order_relaxed to memory_order_acq"),
    ],
)
def test_the_remedy_is_spelt_as_the_program_is(name, words):
    assert any(words in sentence for sentence in result(name).remedy)
    assert words in said(result(name))


def test_the_remedy_quotes_its_lines_as_text():
    page = report_html(result("message").outcome, None)
    assert "atomic_store_explicit(&amp;done, 1, memory_order_relaxed);" in page.split("Remedy")[1]


@pytest.mark.parametrize("name", WEAK_NAMES)
def test_only_the_summary_and_the_replay_are_wider_than_a_terminal(name):
    assert max(map(len, repr(result(name)).split("\n")[1:-1])) <= 100


def test_a_pass_says_none_of_it():
    found = result("message", "tso")
    assert (found.stale, found.fails_on_x86, found.remedy) == ((), None, ())


def test_json_has_it_too(capsys):
    main(["check", "--json", str(HOME / "tests/programs/weak-memory/wm_message_bug.c")])
    found, expected = json.loads(capsys.readouterr().out), result("message")
    assert (found["stale"], found["remedy"]) == (list(expected.stale), list(expected.remedy))
    assert found["fails_on_x86"] is False


def test_a_table_has_one_column_for_each_model_however_many_scenarios():
    scenarios = {"one": both_enter, "two": both_enter}
    table = kit.compare(scenarios, {"door": DOOR}, memory=["sc", "tso"])
    rows = table._repr_html_().split("<tr")[1:]
    assert [row.count("<td") for row in rows] == [0, 2, 0, 2]
    assert "one on tso" in rows[0]
    assert "two on tso" in rows[2]
    assert "after a stale read of wants[" in repr(table)
    assert table["door", "two on sc"].verdict == "passed"
