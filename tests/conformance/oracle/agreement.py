"""Compare the search with brute force.

python -m tests.conformance.oracle.agreement COUNT [FIRST_SEED]
"""

import ctypes
import mmap
import sys
from collections import Counter
from itertools import batched

from kit.engine.protocol.exchange import Ending, Fault, Feature
from kit.engine.search.conclusions import start
from kit.engine.search.options import Options
from kit.engine.search.replaying import confirm
from kit.engine.search.sweep import sweep
from kit.program.source.snippet import Snippet
from kit.program.subject import Script, Subject
from kit.worker.worker import run_in_worker
from tests.conformance.oracle.oracle import brute_force
from tests.conformance.oracle.programs import KINDS, generate
from tests.conformance.oracle.sources import SELECTOR, batch_sources

BATCH = 50


def shared_selector():
    address, size = ctypes.c_void_p(SELECTOR), ctypes.c_size_t(mmap.PAGESIZE)
    access, sharing = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED | mmap.MAP_ANONYMOUS
    map_memory = ctypes.CDLL(None).mmap
    map_memory.restype = ctypes.c_void_p
    assert map_memory(address, size, access, sharing, -1, ctypes.c_long(0)) == SELECTOR
    return ctypes.c_int.from_address(SELECTOR)


def search(executor):
    """Its findings, with the end states and the faults of all its executions."""
    run, states, faults = executor.run_exactly, set(), set()

    def watched(*arguments, **options):
        execution = run(*arguments, **options)
        if execution.ending is Ending.FINISHED:
            states.add(tuple(map(int, execution.output.split())))
        faults.add(execution.fault)
        return execution

    executor.run_exactly = watched
    findings = sweep(executor, Options(keep_going=True))
    del executor.run_exactly
    return findings, states, {fault.name.lower() for fault in faults - {Fault.NONE}}


def disagreement(executor, expected):
    findings, states, faults = search(executor)
    if not findings.is_complete:
        return str(findings.doubt)
    if states != expected.states:
        return f"missed {expected.states - states}, invented {states - expected.states}"
    # A spinner that is stuck is a livelock, unless other threads wait in a cycle.
    either = {"deadlock", "livelock"} if "spin" in expected.failures else set()
    certain = expected.failures - {"spin"}
    if not certain <= faults <= certain | either or (either and not either & faults):
        return f"found {faults}, not {expected.failures}"
    if not faults and expected.has_race and not findings.races:
        return "missed a data race"
    for witness in findings.failures.values():
        if not confirm(executor, witness.model, witness.choices, allow_races=True):
            return f"a {witness.fault.name.lower()} did not replay"
    return None


def check_batch(seeds):
    return check_programs([generate(seed) for seed in seeds], Feature(0))


def check_programs(programs, features):
    """Runs in a worker. Returns what went wrong by seed, and a tally of the right verdicts."""
    c, python = batch_sources(programs)
    selector = shared_selector()
    executor = start(Subject(python and Script("/batch.py", python), c and Snippet(c)))
    model, wrong, tally = executor.model.with_feature(features), {}, Counter()
    for selector.value, program in enumerate(programs):
        expected = brute_force(program)
        executor.use(model)
        if problem := disagreement(executor, expected):
            wrong[program.seed] = problem
        tally[min(expected.failures, default="race" if expected.has_race else "passed")] += 1
    return wrong, tally


def main():
    count, first, *_ = (*map(int, sys.argv[1:]), 0)
    wrong, tally = {}, Counter()
    for block in batched(range(first, first + count), BATCH * len(KINDS)):
        for offset in range(min(len(KINDS), len(block))):
            problems, verdicts = run_in_worker(check_batch, block[offset :: len(KINDS)])
            for seed, problem in problems.items():
                print(f"seed {seed}: {problem}\n{generate(seed)}")
            wrong |= problems
            tally += verdicts
        print(f"{tally.total():,} programs, {len(wrong)} disagreements: {dict(tally)}", flush=True)
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
