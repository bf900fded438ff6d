"""The search against a brute-force walk, on a machine that needs no threads."""

import random
from array import array
from itertools import batched
from math import factorial
from typing import NamedTuple

import pytest

from kit.engine.protocol.exchange import Choice, MoveFlag
from kit.engine.strategy.dpor import DivergedError, Dpor

LOCKS, SEMAPHORE, VARIABLES = (1, 2), 3, (4, 5, 6)


class State(NamedTuple):
    positions: tuple
    seen: tuple  # all that each thread has observed, so that every ordering that matters shows
    cells: tuple


class Move(NamedTuple):
    thread: int
    touches: dict  # whether it writes, by cell. The search keeps cells 0 and 1 for itself
    gate: int
    is_open: bool
    choice: int
    options: int
    touches_all: bool

    def words(self, flags=0):
        flags |= MoveFlag.TOUCHES_ALL * self.touches_all
        yield from (self.thread, self.gate, 1, self.choice, self.options, flags, len(self.touches))
        for cell, writes in self.touches.items():
            yield from (cell, 1 | writes << 8 | self.is_open << 16)

    def wakes(self, cell, _, writes):
        return (
            self.touches_all or not cell or (cell in self.touches and writes | self.touches[cell])
        )


def start(program):
    return State((0,) * len(program), ((),) * len(program), (0, 1, 1, 1, 0, 0, 0))


def next_move(program, state, thread, choice=0):
    if state.positions[thread] >= len(program[thread]):
        return None
    name, cell = program[thread][state.positions[thread]]
    is_open = state.cells[cell] > 0
    writes = name in ("take", "give", "write", "copy") or (name == "try" and is_open)
    touches = {cell + 1: writes} if cell else {}
    if name == "copy":
        touches[VARIABLES[cell == VARIABLES[0]] + 1] = False
    gate = cell + 1 if name in ("take", "pass") else 0
    options = 2 if name == "choose" else 1
    return Move(thread, touches, gate, is_open, choice, options, touches_all=name == "kill")


def can_run(program, state, thread):
    move = next_move(program, state, thread)
    return move is not None and (not move.gate or move.is_open)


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


def entries(words, width):
    return list(batched(memoryview(words).cast("Q"), width))


def run(program, plan):
    state, record, made = start(program), array("Q"), 0
    prefix, sleepers = entries(plan.prefix, 2), entries(plan.sleepers, 4)
    threads, asleep = range(len(program)), {thread for thread, *_ in sleepers}
    while True:
        ready = [t for t in threads if can_run(program, state, t)]
        waiting = [move for t in threads if (move := next_move(program, state, t))]
        if made < len(prefix):
            thread, choice = prefix[made]
            assert thread in ready, "the search asked for a thread that cannot run"
        elif awake := [t for t in ready if t not in asleep]:
            thread, choice = Choice(awake[0])
        else:
            for move in waiting:
                record.extend(() if move.thread in ready else move.words(MoveFlag.NEVER_RAN))
            return None if ready else state, record.tobytes()
        move, made = next_move(program, state, thread, choice), made + 1
        record.extend(move.words())
        for other in waiting if move.touches_all else ():
            record.extend(() if other.thread == thread else other.words(MoveFlag.NEVER_RAN))
        if made >= len(prefix):
            asleep -= {t for t, *touch in sleepers if move.wakes(*touch)}
        state = apply(program, state, thread, choice)


def search(program):
    dpor, ends = Dpor(), []
    while plan := dpor.next_plan():
        end, record = run(program, plan)
        ends.append(end)
        dpor.record(record)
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
    dpor.record(run(program, dpor.next_plan())[1])
    program[0][0] = ("read", 6)
    with pytest.raises(DivergedError):
        dpor.record(run(program, dpor.next_plan())[1])
