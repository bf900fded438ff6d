"""A channel leaves out most orders of a queue's calls, and must still reach every end state."""

import ast
import random

import pytest

from kit.engine.c.build import build_runtime
from kit.engine.execute.executor import Executor
from kit.engine.protocol.exchange import Ending
from kit.engine.search.options import Options
from kit.engine.search.sweep import sweep
from kit.program.from_files import subject_from_files

CALLS = {
    "put": "q.put(name)",
    "try_put": "q.put_nowait(name)",
    "timed_put": "q.put(name, timeout=1)",
    "get": "q.get()",
    "try_get": "q.get_nowait()",
    "timed_get": "q.get(timeout=1)",
    **{name: f"q.{name}()" for name in ("empty", "full", "qsize", "join", "task_done")},
}
PROGRAM = """\
import queue, threading
q = queue.Queue({capacity})
def run(thread, calls):
    for index, call in enumerate(calls):
        try: result = call((thread, index))
        except Exception as error: result = type(error).__name__
        print((thread, index, result))
"""


def outcome_of_call(call, name, items, unfinished, capacity):
    """The result and the queue's next state, or None if the call has to wait."""
    is_full = 0 < capacity <= len(items)
    if call.endswith("put"):
        if is_full:
            return None if call == "put" else ("Full", items, unfinished)
        return None, (*items, name), unfinished + 1
    if call.endswith("get"):
        if not items:
            return None if call == "get" else ("Empty", items, unfinished)
        return items[0], items[1:], unfinished
    if call == "task_done":
        return (None, items, unfinished - 1) if unfinished else ("ValueError", items, 0)
    if call == "join":
        return None if unfinished else (None, items, 0)
    return {"empty": not items, "full": is_full, "qsize": len(items)}[call], items, unfinished


def every_end_state(threads, capacity, results=frozenset(), items=(), unfinished=0):
    ends = set()
    for thread, calls in enumerate(threads):
        index = sum(result[0] == thread for result in results)
        if index < len(calls):
            step = outcome_of_call(calls[index], (thread, index), items, unfinished, capacity)
            if step:
                after = results | {(thread, index, step[0])}
                ends |= every_end_state(threads, capacity, after, *step[1:])
    return ends or {results}


def searched_end_states(threads, capacity, path):
    source = PROGRAM.format(capacity=capacity)
    for thread, calls in enumerate(threads):
        functions = ", ".join(f"lambda name: {CALLS[call]}" for call in calls)
        source += f"threading.Thread(target=run, args=({thread}, [{functions}])).start()\n"
    path.write_text(source)
    ends = set()

    class Recorder(Executor):
        def run_exactly(self, *args, **kwargs):
            execution = super().run_exactly(*args, **kwargs)
            if execution.ending in (Ending.FINISHED, Ending.FAILED):
                ends.add(frozenset(map(ast.literal_eval, execution.output.splitlines())))
            return execution

    build_runtime()
    executor = Recorder(subject_from_files([path], [], hold_gil=False), None)
    assert sweep(executor, Options(keep_going=True, seconds=None)).is_complete
    return ends


@pytest.mark.parametrize("seed", [*range(15), 34, 58, 88])
def test_a_queue_ends_as_a_plain_list_would(seed, tmp_path):
    choices = random.Random(seed)
    kinds = ["put", "put", "put", "get", *CALLS]
    threads = [choices.choices(kinds, k=choices.randint(1, 3)) for _ in range(3)]
    capacity = choices.randint(0, 2)
    searched = searched_end_states(threads, capacity, tmp_path / "program.py")
    assert searched == every_end_state(threads, capacity), (threads, capacity)
