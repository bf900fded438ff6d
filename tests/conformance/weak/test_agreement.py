import pytest

from kit.worker.worker import run_in_worker
from tests.conformance.weak.agreement import BATCH, check_batch, check_programs
from tests.conformance.weak.shapes import SHAPES, parse, variants
from tests.conformance.weak.verdicts import VERDICTS


def assert_agreement(wrong, tally):
    assert wrong == {}
    assert tally["sc outcomes"] < tally["tso outcomes"] < tally["c11 outcomes"]


def test_the_search_reaches_just_the_allowed_outcomes_of_the_classic_shapes():
    programs = {name: each for shape in SHAPES for name, each in variants(shape).items()}
    programs |= {name: parse(text) for name, (text, _, _) in VERDICTS.items()}
    assert_agreement(*run_in_worker(check_programs, programs))


@pytest.mark.parametrize("first", [0, BATCH])
def test_the_search_reaches_just_the_allowed_outcomes_of_random_programs(first):
    assert_agreement(*run_in_worker(check_batch, range(first, first + BATCH)))
