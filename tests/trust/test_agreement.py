import pytest

from kit.sandbox.worker import run_in_worker
from tests.trust.agreement import check_batch
from tests.trust.programs import KINDS


@pytest.mark.parametrize("first", [0, 150])
@pytest.mark.parametrize("kind", KINDS)
def test_the_search_ends_in_all_the_ways_that_brute_force_does(kind, first):
    wrong, verdicts = run_in_worker(check_batch, range(first + KINDS.index(kind), first + 150, 3))
    assert wrong == {}
    assert {"passed", "deadlock"} <= set(verdicts)
