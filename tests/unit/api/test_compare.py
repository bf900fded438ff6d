import sys
import threading

import pytest

import kit
from kit.api.compare import compare
from kit.base.errors import KitError
from kit.program.source.declared import DeclaredSnippet
from kit.program.source.snippet import Snippet

SPLIT = Snippet("""
#include <stdatomic.h>
static atomic_int hits;
void hit(void) { hits = hits + 1; }
int total(void) { return hits; }
""")
WHOLE = SPLIT.variant("void hit(void) { hits++; }")
IDLE = SPLIT.variant("void hit(void) {}")


def together(lib):
    other = threading.Thread(target=lib.hit)
    other.start()
    lib.hit()
    other.join()
    assert lib.total() == 2, "<lost>"


def alone(lib):
    lib.hit()
    assert lib.total() == 1, "a single call, with no other thread about, should count once"


def declared(snippet, **expect):
    return DeclaredSnippet(snippet, "A <title>", "invented", expect)


@pytest.fixture(scope="module")
def table():
    variants = {
        "split": declared(SPLIT, together="assertion, some", alone="passed"),
        "whole": declared(WHOLE, together="passed", alone="passed"),
        "idle": declared(IDLE, together="assertion, every", alone="assertion, every"),
    }
    return compare({"together": together, "alone": alone}, variants)


def test_every_pair_is_explored(table):
    table.assert_as_declared()
    assert table["split", "together"].failing == "some"
    assert table["split", "alone"].verdict == "passed"
    for key in ("split", ("split", "absent"), 0):
        with pytest.raises(KitError, match=r"table\[variant, scenario\]"):
            table[key]


def test_the_table_says_what_was_found(table):
    executions = table["whole", "together"].executions
    for shown in (repr(table), table._repr_html_()):
        for words in ("assertion in some schedules", "assertion in every schedule", "invented"):
            assert words in shown
        assert f"{executions} executions" in shown
    assert "<lost>" in repr(table)
    assert "main fails the check “lib.total() == 1” at test_compare.py:" in repr(table)
    assert "a single call" not in repr(table)
    assert "<lost>" not in table._repr_html_()
    assert "<title>" not in table._repr_html_()


def test_each_mismatch_is_listed():
    variants = {
        "right": declared(WHOLE, together="passed"),
        "wrong": declared(SPLIT, together="passed"),
        "overstated": declared(SPLIT, together="assertion, every"),
        "elsewhere": declared(WHOLE, alone="passed"),
        "plain": WHOLE,
    }
    table = compare({"together": together}, variants)
    assert table["right"].verdict == "passed"
    with pytest.raises(AssertionError, match="4 of 5") as caught:
        table.assert_as_declared()
    message = str(caught.value)
    assert 'wrong under together: declared "passed", but found "assertion, some"' in message
    assert 'overstated under together: declared "assertion, every"' in message
    assert "elsewhere under together: nothing is declared" in message
    assert "plain under together: nothing is declared" in message


@pytest.mark.parametrize("claim", ["passed", "inconclusive"])
def test_an_unfinished_search_is_never_as_declared(claim):
    variants = {"whole": declared(WHOLE, together=claim)}
    table = compare({"together": together}, variants, max_executions=1)
    assert "inconclusive" in repr(table)
    with pytest.raises(AssertionError, match='found "inconclusive"'):
        table.assert_as_declared()


@pytest.mark.parametrize(
    ("scenarios", "variants", "message"),
    [
        (alone, {"a": WHOLE}, "scenarios must be a dict"),
        ({"alone": alone}, {}, "at least one"),
        ({"alone": alone}, {"a": "int n;"}, r"variants\['a'\] must be a Snippet"),
        ({"alone": alone}, {"a": Snippet("int n = ;")}, "In alone with a: The C does not compile"),
    ],
)
def test_bad_input_names_its_cause(scenarios, variants, message):
    with pytest.raises(KitError, match=message):
        compare(scenarios, variants)


GIL = Snippet("#include <Python.h>\nint holds_gil(void) { return PyGILState_Check(); }")


def expecting_gil(expected):
    def check(lib):
        assert lib.holds_gil() == expected

    return check


@pytest.mark.parametrize("hold_gil", [False, True])
def test_a_cells_replay_call_can_be_pasted(hold_gil, monkeypatch):
    scenarios = {"right": expecting_gil(hold_gil), 'the "wrong" one': expecting_gil(not hold_gil)}
    table = compare(scenarios, {"gil": GIL.variant("int unnamed;")}, hold_gil=hold_gil)
    monkeypatch.setattr(sys.modules["__main__"], "findings", table, raising=False)
    assert table["gil", "right"].verdict == "passed"
    failure = table["gil", 'the "wrong" one']
    report = repr(failure)
    replayed = eval(report[report.index("kit.replay(") :], {"kit": kit, "findings": table})
    assert (replayed.verdict, replayed.summary) == ("assertion", failure.summary)
