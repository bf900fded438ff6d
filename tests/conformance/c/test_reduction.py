"""Readers, and arrivals at a barrier, are independent moves. That must lose no outcome.

Random scripts run under the search, and by brute force in a model that shares no code with it.
Set KIT_SCRIPTS to try more of them.
"""

import os
import random
from pathlib import Path
from typing import NamedTuple

import pytest

import kit
from kit.engine.c.build import build_instrumented
from kit.engine.execute.executor import Executor
from kit.engine.protocol.exchange import Ending
from kit.engine.search.options import Options
from kit.engine.search.sweep import sweep
from kit.program.subject import Subject
from kit.worker.worker import run_in_worker

PREFERS_WRITERS = 2


def random_steps(rng, locks, depth):
    operation = rng.choice("rrrrwwwRWT" + "pPvbbo" * (locks != "2"))
    if operation not in "rwRWT":
        return [f"{operation}00"]
    lock = rng.choice(locks)
    inner = random_steps(rng, locks, depth - 1) if depth and rng.random() < 0.5 else []
    return [f"{operation}{lock}{len(inner) + 1}", *inner, f"u{lock}0"]


def random_script(seed):
    rng = random.Random(seed)
    locks = rng.choice(["0", "2", "01", "02"])
    lengths = rng.choice([(2, 2), (1, 1, 1), (2, 1, 1)])
    return "".join(
        "".join(step for _ in range(length) for step in random_steps(rng, locks, 1)) + " "
        for length in lengths
    )


class State(NamedTuple):
    at: tuple  # where each thread is in the script
    results: frozenset = frozenset()
    readers: tuple = ((), (), ())
    writer: tuple = (None, None, None)
    writes: tuple = (0, 0, 0)
    claimant: int | None = None
    permits: int = 1
    arrived: int | None = None
    released: frozenset = frozenset()  # from the barrier: the thread and its result
    is_initialised: bool = False


def put(items, index, item):
    return (*items[:index], item, *items[index + 1 :])


def lock_outcomes(state, thread, operation, lock):
    readers, writer, count = state.readers[lock], state.writer[lock], state.writes[lock]
    claimant = state.claimant if lock == PREFERS_WRITERS else None
    if operation == "u":
        left = put(state.readers, lock, tuple(sorted(readers, key=thread.__ne__)[1:]))
        yield state._replace(readers=left, writer=put(state.writer, lock, None)), 0
        return
    is_shut = writer is not None or claimant not in (None, thread)
    unclaimed = state._replace(claimant=None) if claimant == thread else state
    if operation in "rR" and not is_shut:
        yield state._replace(readers=put(state.readers, lock, (*readers, thread))), count
    elif not is_shut and not readers:
        writes = put(state.writes, lock, count + 1)
        yield unclaimed._replace(writer=put(state.writer, lock, thread), writes=writes), count
    else:
        if operation in "RWT" or writer == thread:
            yield unclaimed, -1
        if operation in "wT" and lock == PREFERS_WRITERS and not is_shut:
            yield state._replace(claimant=thread), None


def outcomes(state, thread, operation, lock):
    """Each state that can follow, and the step's result, or None if the step is not over."""
    if operation in "rRwWTu":
        yield from lock_outcomes(state, thread, operation, lock)
    elif operation == "o":
        is_own = state.is_initialised in (False, f"by {thread}")
        yield state._replace(is_initialised=state.is_initialised or f"by {thread}"), int(is_own)
    elif operation == "v":
        yield state._replace(permits=state.permits + 1), 0
    elif operation in "pP":
        if state.permits:
            yield state._replace(permits=state.permits - 1), 0
        elif operation == "P":
            yield state, -1
    elif own := {each for each in state.released if each[0] == thread}:
        yield state._replace(released=state.released - own), min(own)[1]
    elif state.arrived is None:
        yield state._replace(arrived=thread), None
    elif state.arrived != thread:
        for serial in (0, 1):
            pair = {(thread, serial), (state.arrived, 1 - serial)}
            yield state._replace(arrived=None, released=state.released | pair), None


def following(script, state):
    for thread, at in enumerate(state.at):
        if script[at] != " ":
            for after, result in outcomes(state, thread, script[at], int(script[at + 1])):
                if result is None:
                    yield after
                    continue
                onward = at + 3 + 3 * int(script[at + 2]) * (result < 0)
                results = state.results | {f"{at} {result}"}
                yield after._replace(at=put(state.at, thread, onward), results=results)


def by_brute_force(script):
    starts = (0, *(index + 1 for index, char in enumerate(script[:-1]) if char == " "))
    to_visit, seen, ends = [State(starts)], set(), set()
    while to_visit:
        state = to_visit.pop()
        others = set(following(script, state)) - {state}
        if not others:
            ends.add(state.results)
        to_visit += others - seen
        seen |= others
    return ends


def by_search(script):
    os.environ["SCRIPT"] = script
    snippet = kit.Snippet.from_files(Path(__file__).with_name("scripted.c"))
    ends = set()

    class Recording(Executor):
        def run_exactly(self, *arguments, **options):
            execution = super().run_exactly(*arguments, **options)
            if execution.ending in (Ending.FINISHED, Ending.FAILED):
                ends.add(frozenset(execution.output.splitlines()))
            return execution

    executor = Recording(Subject(None, snippet), build_instrumented(snippet))
    findings = sweep(executor, Options(keep_going=True, max_executions=None))
    return ends, findings.doubt, len(findings.races)


SEES_A_CLAIM = "R21u20 w21u20 r23R21u20u20 "
SCRIPTS = [SEES_A_CLAIM, *map(random_script, range(int(os.environ.get("KIT_SCRIPTS", "8"))))]


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_search_reaches_every_end_and_no_other(script):
    assert run_in_worker(by_search, script) == (by_brute_force(script), None, 0)
