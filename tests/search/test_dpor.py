"""The search against a brute-force walk, on a machine that needs no threads."""

import random
from collections import defaultdict
from math import factorial
from typing import NamedTuple

import pytest

from kit.search.dpor import DivergedError, Dpor
from kit.search.moves import Choice, Move, Touch

LOCKS, SEMAPHORE, VARIABLES = (1, 2), 3, (4, 5, 6)


class State(NamedTuple):
    positions: tuple
    seen: tuple  # all that each thread has observed, so that every ordering that matters shows
    cells: tuple


def start(program):
    return State((0,) * len(program), ((),) * len(program), (0, 1, 1, 1, 0, 0, 0))


def next_move(program, state, thread, choice=0):
    if state.positions[thread] >= len(program[thread]):
        return None
    name, cell = program[thread][state.positions[thread]]
    is_open = state.cells[cell] > 0
    writes = name in ("take", "give", "write", "copy") or (name == "try" and is_open)
    touches = [Touch(cell, 1, writes)] if cell else []
    if name == "copy":
        touches.append(Touch(VARIABLES[cell == VARIABLES[0]], 1, False))
    return Move(
        thread,
        tuple(touches),
        gate=cell if name in ("take", "pass") else 0,
        needs=1,
        gates_before=((cell, is_open),) if cell <= SEMAPHORE else (),
        choice=choice,
        options=2 if name == "choose" else 1,
        touches_all=name == "kill",
    )


def can_run(program, state, thread):
    move = next_move(program, state, thread)
    return move is not None and (not move.gate or state.cells[move.gate] > 0)


def apply(program, state, thread, choice):
    name, cell = program[thread][state.positions[thread]]
    positions, seen, cells = map(list, state)
    value = choice if name == "choose" else cells[cell]
    positions[thread] += 1 + (name in ("read", "try", "choose") and not value)
    seen[thread] += (value,)
    if name == "take" or (name == "try" and value):
        cells[cell] -= 1
    elif name == "give":
        cells[cell] = min(value + 1, 2 if cell == SEMAPHORE else 1)
    elif name == "write":
        cells[cell] = thread + 1
    elif name == "copy":
        cells[cell] = cells[VARIABLES[cell == VARIABLES[0]]]
    elif name == "kill":
        positions = [p if t == thread else 99 for t, p in enumerate(positions)]
    return State(tuple(positions), tuple(seen), tuple(cells))


def brute_force(program):
    ends, visited, pending = set(), set(), [start(program)]
    while pending:
        state = pending.pop()
        if state not in visited:
            visited.add(state)
            ready = [t for t in range(len(program)) if can_run(program, state, t)]
            if not ready:
                ends.add(state)
            for thread in ready:
                options = range(next_move(program, state, thread).options)
                pending += [apply(program, state, thread, choice) for choice in options]
    return ends


def run(program, plan):
    state, moves, unrun, asleep = start(program), [], defaultdict(list), dict(plan.sleepers)
    threads = range(len(program))
    while True:
        ready = [t for t in threads if can_run(program, state, t)]
        waiting = [move for t in threads if (move := next_move(program, state, t))]
        if len(moves) < len(plan.prefix):
            thread, choice = plan.prefix[len(moves)]
            assert thread in ready, "the search asked for a thread that cannot run"
        elif awake := [t for t in ready if t not in asleep]:
            thread, choice = Choice(awake[0])
        else:
            unrun[len(moves)] += [move for move in waiting if move.thread not in ready]
            return None if ready else state, moves, unrun
        moves.append(move := next_move(program, state, thread, choice))
        if move.touches_all:
            unrun[len(moves)] += [other for other in waiting if other.thread != thread]
        if len(moves) >= len(plan.prefix):
            asleep = {t: f for t, f in asleep.items() if not f.conflicts_with(move)}
        state = apply(program, state, thread, choice)


def search(program):
    dpor, ends = Dpor(), []
    while plan := dpor.next_plan():
        end, moves, unrun = run(program, plan)
        ends.append(end)
        dpor.record(moves, unrun)
    return ends


def random_program(rng):
    def piece():
        lock, variable = rng.choice(LOCKS), rng.choice(VARIABLES)
        access = (rng.choice(["read", "write", "copy"]), variable)
        gate = (rng.choice(["take", "give", "try", "pass"]), rng.choice([*LOCKS, SEMAPHORE]))
        rare = rng.choice([("choose", 0), ("kill", 0), access])
        return rng.choice([[access], [gate], [("take", lock), access, ("give", lock)], [rare]])

    threads = rng.randint(2, 4)
    return [
        [op for _ in range(rng.randint(1, 5 - threads + 1)) for op in piece()][: 6 - threads // 2]
        for _ in range(threads)
    ]


def check_seeds(seeds):
    for seed in seeds:
        program = random_program(random.Random(seed))
        assert set(search(program)) - {None} == brute_force(program), (seed, program)


def test_reaches_every_end_state_that_brute_force_does():
    check_seeds(range(400))


@pytest.mark.slow
def test_reaches_every_end_state_on_many_more_programs():
    check_seeds(range(400, 4000))


@pytest.mark.parametrize(
    ("program", "executions"),
    [
        ([[("take", 1), ("give", 1)]] * 4, factorial(4)),
        ([[("write", 4)], *[[("read", 4)]] * 5], 2**5),
        ([[("write", cell)] for cell in VARIABLES], 1),
    ],
)
def test_runs_each_distinct_order_once(program, executions):
    assert len(search(program)) == executions


def test_notices_a_program_that_changes_between_runs():
    dpor = Dpor()
    program = [[("read", 5), ("read", 5), ("write", 4)], [("write", 4)]]
    dpor.record(*run(program, dpor.next_plan())[1:])
    program[0][0] = ("read", 6)
    with pytest.raises(DivergedError):
        dpor.record(*run(program, dpor.next_plan())[1:])
