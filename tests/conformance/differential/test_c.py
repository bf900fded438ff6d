import pytest

from kit.worker.worker import run_in_worker
from tests.conformance.differential.c_programs import BATCH, check_batch


@pytest.mark.parametrize("first", [0, BATCH])
def test_the_search_reaches_every_outcome_that_glibc_does(first):
    wrong, tally = run_in_worker(check_batch, range(first, first + BATCH))
    assert wrong == {}
    assert tally["outcomes"] > 2 * tally["programs"]  # or the pauses vary too little
