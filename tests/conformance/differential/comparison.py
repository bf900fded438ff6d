"""Holds a search against the outcomes of real runs."""

import sys
from collections import Counter
from contextlib import suppress
from itertools import batched

from kit.engine.protocol.exchange import Ending
from kit.engine.search.options import Options
from kit.engine.search.sweep import sweep
from kit.worker.worker import run_in_worker


class AllReachedError(Exception):
    pass


class Watched:
    """An executor that crosses off outcomes, and stops the search when none is left."""

    def __init__(self, executor, unreached):
        self._executor, self._unreached = executor, unreached

    def __getattr__(self, name):
        return getattr(self._executor, name)

    def run_exactly(self, plan, **options):
        execution = self._executor.run_exactly(plan, **options)
        if execution.ending is Ending.FINISHED:
            self._unreached.discard(execution.output.removesuffix("\n"))
        if not self._unreached:
            raise AllReachedError
        return execution


def disagreement(executor, outcomes):
    unreached = set(outcomes)
    with suppress(AllReachedError):
        findings = sweep(Watched(executor, unreached), Options(max_executions=500_000))
        if findings.failures:
            return f"the search found a {next(iter(findings.failures.values())).fault.name}"
        return f"the search never reached {sorted(unreached)} ({findings.doubt or 'complete'})"
    return None


def compare_all(check_batch, batch_size, describe):
    """For the command line, which gives a count and perhaps a first seed."""
    count, first, *_ = (*map(int, sys.argv[1:]), 0)
    wrong, tally = {}, Counter()
    for seeds in batched(range(first, first + count), batch_size):
        problems, counts = run_in_worker(check_batch, seeds)
        for seed, problem in problems.items():
            print(f"seed {seed}: {problem}\n{describe(seed)}")
        wrong |= problems
        tally += counts
        print(f"{dict(tally)}, {len(wrong)} disagreements", flush=True)
    return bool(wrong)
