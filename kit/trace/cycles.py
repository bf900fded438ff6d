"""Cycles in the wait-for graph."""

from collections.abc import Sequence

from kit.trace.steps import Wait


def cycles(waits: Sequence[Wait]) -> list[list[Wait]]:
    """Each cycle in waiting order, from its member that comes first in `waits`."""
    found = []
    unclaimed = {wait.thread: wait for wait in waits}
    for first in waits:
        chain: dict[str, Wait] = {}
        thread: str | None = first.thread
        while thread in unclaimed and thread not in chain:
            chain[thread] = unclaimed[thread]
            thread = chain[thread].holder
        if chain and thread == first.thread:
            found.append([unclaimed.pop(member) for member in chain])
    return found


def first_cycle(waits: Sequence[Wait]) -> list[Wait]:
    """Empty if there is none."""
    return next(iter(cycles(waits)), [])
