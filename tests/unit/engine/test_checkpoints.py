"""An execution that starts from a checkpoint must be the same as one in a fresh fork."""

import ctypes
import mmap
import platform

import pytest

from kit.engine.search.conclusions import start
from kit.engine.search.options import Options
from kit.engine.search.sweep import sweep
from kit.program.subject import Script, Subject
from kit.worker.worker import run_in_worker

COUNTS_ITS_STARTS = "import ctypes\nctypes.c_int.from_address({}).value += 1\n"

TIMERS = """
import asyncio, contextlib
log = []
async def note(name, delay):
    await asyncio.sleep(delay)
    log.append([name] * 1000)
    print(name, len(log), id(log[-1]))
async def main():
    tasks = [asyncio.create_task(note(name, delay)) for name, delay in [("a", 2), ("b", 1)]]
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(note("c", 2.5), 3)
    assert len(log) < 2
asyncio.run(main())
"""

DRAWS_THEN_THREADS = """
import random, threading
draws = [random.randrange(2) for _ in range(2)]
print(draws)
lock, order = threading.Lock(), []
def visit(number):
    with lock:
        order.append(number)
threads = [threading.Thread(target=visit, args=(n,)) for n in range(2 + draws[0])]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(order, id(order))
assert order != [1, 0] or draws[1]
"""


def search_both_ways(text):
    shared = mmap.mmap(-1, mmap.PAGESIZE)
    starts = ctypes.c_int.from_buffer(shared)
    script = Script("/program.py", COUNTS_ITS_STARTS.format(ctypes.addressof(starts)) + text)
    executor, options = start(Subject(script, None)), Options(keep_going=True)
    sweep(executor, options)  # each library or feature that it needs changes addresses
    run, model, ways = executor._run, executor.model, []
    executor.checkpoint_spacing = 1
    for rewinds in (True, False):
        runs, starts.value = [], 0
        executor.use(model)
        executor._rewinding.is_worth_trying = lambda rewinds=rewinds: rewinds
        executor._run = lambda features, runs=runs: runs.append(run(features)) or runs[-1]
        findings = sweep(executor, options)
        ways.append((runs, starts.value))
    (resumed, starts_resumed), (forked, starts_forked) = ways
    assert findings.is_complete
    return resumed == forked, len(findings.failures), len(forked), starts_forked, starts_resumed


@pytest.mark.parametrize("text", [TIMERS, DRAWS_THEN_THREADS], ids=["timers", "threads"])
def test_every_execution_matches_a_fresh_fork(text):
    is_same, failures, executions, forked, resumed = run_in_worker(search_both_ways, text)
    assert (is_same, failures, forked) == (True, 1, executions)
    assert executions > 10
    if platform.machine() == "x86_64":
        assert resumed < executions / 2
