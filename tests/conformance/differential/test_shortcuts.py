"""Each shortcut has the same outcomes as the library's source that it stands for."""

import tempfile

import pytest

from kit.engine.execute.execution import Model
from kit.engine.protocol.exchange import Ending, Feature
from kit.engine.search.options import Options
from kit.engine.search.sweep import sweep
from kit.worker.worker import run_in_worker
from tests.conformance.differential.comparison import Watched
from tests.conformance.differential.python_programs import executor_for, function_for, write_batch
from tests.conformance.oracle.agreement import shared_selector

SOURCES = {
    "condition": Feature.CONDITION,
    "event": Feature.EVENT,
    "semaphore": Feature.SEMAPHORE,
    "queue": Feature.QUEUE,
    "thread": Feature.THREAD,
    "future": Feature.FUTURES,
    "pool": Feature.POOL,
    "logging": Feature.LOGGING,
    "meeting": Feature.BARRIER,
}
PROGRAMS, MOST_EXECUTIONS = 8, 400


class Recorder(Watched):
    def __init__(self, executor):
        self._executor, self.outcomes = executor, set()

    def run_exactly(self, plan, **options):
        execution = self._executor.run_exactly(plan, **options)
        if execution.ending is Ending.FINISHED:
            self.outcomes.add(execution.output)
        return execution


def search(executor, features, most):
    executor.use(Model(frozenset(), features))
    findings = sweep(recorder := Recorder(executor), Options(max_executions=most))
    assert not findings.failures
    return recorder.outcomes, findings.is_complete, executor.model.features


def compare(family, seeds):
    """Runs in a worker. Returns the programs that differ, and how many kept to the shortcut."""
    functions = [function_for(seed, family) for seed in seeds]
    with tempfile.TemporaryDirectory() as folder:
        selector, executor = shared_selector(), executor_for(write_batch(folder, functions))
        quick = [search(executor, Feature(0), 100_000) for selector.value in range(len(seeds))]
        wrong, compared = [], 0
        for selector.value, (outcomes, is_complete, features) in enumerate(quick):
            if is_complete and not features & SOURCES[family]:
                real, is_whole, _ = search(executor, features | SOURCES[family], MOST_EXECUTIONS)
                compared += 1
                if real - outcomes or (is_whole and outcomes - real):
                    wrong.append((functions[selector.value], real - outcomes, outcomes - real))
    return wrong, compared


@pytest.mark.slow
@pytest.mark.parametrize("family", SOURCES)
def test_a_shortcut_does_what_the_source_does(family):
    wrong, compared = run_in_worker(compare, family, range(PROGRAMS))
    assert wrong == []
    assert compared >= PROGRAMS // 4
