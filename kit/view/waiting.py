"""Questions about the wait-for graph at one step."""

from collections.abc import Sequence

from kit.trace.steps import Action, Hold, Trace, Wait, WaitKind
from kit.view import wording

_MOST_FRAMES = 8


def wait_sentences(trace: Trace) -> list[str]:
    """Who waits for whom when the trace ends, cycles first."""
    waits = trace.steps[-1].waits if trace.steps else ()
    ended = frozenset(
        step.thread
        for step in trace.steps
        if any(effect.action in (Action.END, Action.VANISH) for effect in step.effects)
    )
    in_cycle = [wait for cycle in cycles(waits) for wait in cycle]
    sentences = []
    for wait in in_cycle + [wait for wait in waits if wait not in in_cycle]:
        where = f", at {wording.place(wait.stack)}" if wait.stack else ""
        note = " (in the cycle)" if wait in in_cycle and len(in_cycle) < len(waits) else ""
        sentence = f"{wait.thread} {wording.wait_phrase(wait, ended)}{where}{note}."
        sentences.append(sentence + (_history(trace, wait) if wait in in_cycle else ""))
    return sentences


def _history(trace: Trace, wait: Wait) -> str:
    """How a thread in a cycle came to wait, and since when the lock has been held."""
    history = ""
    if len(wait.stack) > 1:
        frames = [f"{at.function} ({at})" for at in wait.stack[:_MOST_FRAMES]]
        history += f" Its stack: {' ← '.join(frames)}."
    if wait.holder == wait.thread and wait.kind is WaitKind.LOCK:
        hold, since = Hold(wait.target, wait.thread), len(trace.steps) - 1
        while since and hold in trace.steps[since - 1].held:
            since -= 1
        if stack := trace.steps[since].stack:
            history += f" It took the lock in step {since + 1}, at {stack[0]}."
    return history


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
