import pytest

from kit.worker.worker import run_in_worker
from tests.conformance.oracle.agreement import check_batch
from tests.conformance.oracle.programs import KINDS


@pytest.mark.parametrize("first", [0, 150])
@pytest.mark.parametrize("kind", KINDS)
def test_the_search_ends_in_all_the_ways_that_brute_force_does(kind, first):
    wrong, verdicts = run_in_worker(check_batch, range(first + KINDS.index(kind), first + 150, 3))
    assert wrong == {}
    assert {"passed", "deadlock"} <= set(verdicts)
