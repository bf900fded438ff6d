"""The words in a program's names and messages are shown, and decide nothing."""

import threading
from contextlib import closing

import pytest

from kit.api.game import Game
from kit.patterns.shapes import shape_of
from kit.trace.outcome import Assumption, Doubt, Obstacle, Outcome
from kit.trace.source import Location
from kit.trace.steps import Action, Breach, Effect, Failure, Flaw, Step, Trace
from kit.trace.verdict import Verdict
from kit.view import findings, wording
from kit.view.commentary import label
from kit.view.moments import moments


def test_a_lock_called_the_gil_is_an_ordinary_lock(outcome_of):
    result = outcome_of("""
        import threading
        names = globals()
        names["the GIL"], other = threading.Lock(), threading.Lock()
        def reverse():
            with other, names["the GIL"]:
                pass
        threading.Thread(target=reverse).start()
        with names["the GIL"], other:
            pass
        """)
    assert "locks the GIL" in repr(result)
    assert shape_of(result.trace).pattern == "lock-order"


def test_a_condition_called_destroyed_has_not_been(c_threads):
    result = c_threads(
        "pthread_cond_t *destroyed; atomic_int done;",
        "done = 1;",
        "if (done) { done = 2; while (done != 3) {} pthread_cond_signal(destroyed); }",
        "while (done != 2) {} done = 3;",
        before="destroyed = malloc(sizeof *destroyed); done = 1;",
    )
    assert "destroyed, which was never initialised" in result.summary
    assert shape_of(result.trace) is None


def test_a_python_function_called_main_makes_no_exit_handler(outcome_of):
    result = outcome_of("""
        import threading
        never, ran = threading.Event(), threading.Event()
        def main():
            ran.set()
        threading.Thread(target=main, name="worker").start()
        ran.wait()
        never.wait()
        """)
    assert (result.verdict, shape_of(result.trace)) == ("deadlock", None)


def test_a_message_changes_neither_the_sentence_nor_the_write_that_is_blamed(outcome_of):
    result = outcome_of("""
        import threading
        total = check = 0
        def work():
            global total, check
            total = 1
            check = 1
        worker = threading.Thread(target=work)
        worker.start()
        worker.join()
        assert [total, vars()["check"]][0] == 0, "the check, which fails"
        """)
    assert result.summary.endswith("(the check, which fails) at program.py:11.")
    assert result.trace.failure.target == "total"


def test_a_thread_called_spuriously_is_started_like_any_other():
    def scenario():
        for name in ("first", "spuriously", "last"):
            threading.Thread(target=int, name=name).start()

    with closing(Game(scenario)) as game:
        game.run_until_blocked("main")
        assert "last" in game.position.trace.threads


def test_a_button_does_not_give_a_misuse_away(c_code):
    snippet = c_code("int main(void) { lock();\n pthread_mutex_destroy(&m); }")
    with closing(Game(None, snippet)) as game:
        while not game.position.is_over:
            (option,) = game.position.threads[0].options
            game.move(option)
    assert (label(option), game.result().verdict) == ("destroy m", "misuse")


def test_a_value_called_freed_can_change():
    reads = (Effect(Action.READ, "state", value) for value in ("freed", "live"))
    trace = Trace(("main",), (Step("main", (), tuple(reads)),), (), "")
    assert moments(trace, [0])[0].values["state"].now == "live"


@pytest.mark.parametrize("flaw", Flaw)
def test_a_clause_is_closed_before_the_place(flaw):
    how, stack = Breach(Action.USE, "m", flaw), (Location("a.c", 1, "f"),)
    sentence = findings.failure_sentence(Failure(Verdict.MISUSE, how, "main", stack))
    assert sentence.endswith(", at a.c:1.") == (", which" in sentence)


def test_every_typed_value_has_words_of_its_own():
    assert len({wording.verb(action) for action in Action}) == len(Action)
    breaches = (Breach(Action.USE, "m", flaw) for flaw in Flaw)
    assert len(set(map(wording.breach_phrase, breaches))) == len(Flaw)
    doubts = (Outcome(Verdict.INCONCLUSIVE, 1, False, Doubt(each, 1)) for each in Obstacle)
    assert len(set(map(findings.summary, doubts))) == len(Obstacle)
    assuming = Outcome(Verdict.PASSED, 1, True, assumptions=tuple(Assumption))
    assert len(set(findings.assumptions(assuming))) == len(Assumption)
