"""Questions about the wait-for graph at one step."""

from collections.abc import Sequence

from kit.trace.steps import Action, Trace, Wait
from kit.view import wording


def wait_sentences(trace: Trace) -> list[str]:
    """Who waits for whom when the trace ends, cycles first."""
    waits = trace.steps[-1].waits if trace.steps else ()
    ended = frozenset(
        step.thread
        for step in trace.steps
        if any(effect.action is Action.END for effect in step.effects)
    )
    in_cycle = [wait for cycle in cycles(waits) for wait in cycle]
    sentences = []
    for wait in in_cycle + [wait for wait in waits if wait not in in_cycle]:
        where = f", at {wording.place(wait.stack)}" if wait.stack else ""
        note = " (in the cycle)" if wait in in_cycle and len(in_cycle) < len(waits) else ""
        sentences.append(f"{wait.thread} {wording.wait_phrase(wait, ended)}{where}{note}.")
    return sentences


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
