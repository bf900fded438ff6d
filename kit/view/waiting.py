"""Questions about the wait-for graph at one step."""

from collections.abc import Sequence

from kit.trace.steps import Action, Trace, Wait


def ended_by(trace: Trace, index: int) -> frozenset[str]:
    return frozenset(
        step.thread
        for step in trace.steps[: index + 1]
        if any(effect.action is Action.END for effect in step.effects)
    )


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
