"""The enumerators themselves, with no search."""

import pytest

from tests.conformance.weak.language import (
    CREATE,
    END,
    HANG,
    JOIN,
    SEQ_CST,
    START,
    If,
    Step,
    locked,
)
from tests.conformance.weak.models import MODELS
from tests.conformance.weak.programs import generate
from tests.conformance.weak.shapes import parse
from tests.conformance.weak.verdicts import C11, NONE, TSO_TOO, VERDICTS


def allowing(program, start):
    """The models with an outcome that starts so."""
    return {
        memory
        for memory, outcomes_of in MODELS.items()
        if any(each[: len(start)] == start for each in outcomes_of(program))
    }


def all_seq_cst(code):
    def stronger(step):
        if isinstance(step, If):
            return step._replace(body=all_seq_cst(step.body))
        if step.call:
            return step
        or_else = step.or_else and stronger(step.or_else)
        return step._replace(order=SEQ_CST, failure_order=SEQ_CST, or_else=or_else)

    return tuple(map(stronger, code))


@pytest.mark.parametrize("name", VERDICTS)
def test_a_known_outcome_is_allowed_by_just_its_models(name):
    text, outcome, models = VERDICTS[name]
    assert allowing(parse(text), outcome) == models


@pytest.mark.parametrize(("mutexes", "models"), [("mm", NONE), ("mn", C11)])
def test_a_mutex_orders_only_its_own_sections_but_always_drains_the_buffer(mutexes, models):
    threads = zip(parse("Wx Ry | Wy Rx"), mutexes, strict=True)
    program = tuple((store, *locked(mutex), load) for (store, load), mutex in threads)
    assert allowing(program, (0, 0)) == models


def test_a_cas_that_fails_drains_the_buffer():
    threads, cas = parse("Wx Ry | Wy Rx"), Step("cas", "z", expected=1)
    assert allowing(threads, (0, 0)) == TSO_TOO
    assert allowing(tuple((store, cas, load) for store, load in threads), (0, 0, 0, 0)) == C11


@pytest.mark.parametrize("memory", MODELS)
def test_to_start_and_to_join_a_thread_orders_it(memory):
    (store, load), child = parse("Wx Ry | Rx Wy")
    program = (store, CREATE, JOIN, load), (START, *child, END)
    assert MODELS[memory](program) == {(1, 1, 1, 1, 0)}


@pytest.mark.parametrize("memory", MODELS)
def test_a_spin_hangs_only_if_the_newest_value_keeps_it_waiting(memory):
    spin = Step("load", "x", expected=1, spins=True)
    up, down = Step("store", "x", value=1), Step("store", "x", value=0)
    assert MODELS[memory](((up,), (spin,))) == {(1, 1, 0, 0)}
    assert MODELS[memory](((up, down), (spin,))) == {(1, 0, 0, 0), HANG}


@pytest.mark.parametrize("memory", MODELS)
def test_a_spin_on_two_variables_ends_by_either(memory):
    spin = Step("load", "x", or_else=Step("load", "y"))
    assert MODELS[memory]((*parse("Wx"), (spin,))) == {(1, 1, 0, 0)}
    assert MODELS[memory]((*parse("Wy"), (spin,))) == {(0, 1, 0, 1, 0)}
    assert MODELS[memory]((*parse("Wz"), (spin,))) == {HANG}


def test_each_model_allows_all_that_a_stronger_one_does():
    for seed in range(60):
        sc, tso, c11 = (MODELS[memory](generate(seed)) for memory in ("sc", "tso", "c11"))
        assert sc <= tso <= c11, seed


def test_the_models_agree_when_every_order_is_seq_cst():
    for seed in range(60):
        program = tuple(map(all_seq_cst, generate(seed)))
        assert MODELS["c11"](program) == MODELS["tso"](program) == MODELS["sc"](program), seed
