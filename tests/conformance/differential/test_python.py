import pytest

from kit.worker.worker import run_in_worker
from tests.conformance.differential.python_programs import BATCH, check_batch


@pytest.mark.parametrize(
    "first", [0, *(pytest.param(n * BATCH, marks=pytest.mark.slow) for n in range(1, 4))]
)
def test_the_search_reaches_every_outcome_that_cpython_does(first):
    wrong, tally = run_in_worker(check_batch, range(first, first + BATCH))
    assert wrong == {}
    assert tally["outcomes"] > 1.3 * tally["programs"]  # or the pauses vary too little
