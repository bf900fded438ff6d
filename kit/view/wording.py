"""The sentences that the report and the animation share. All of them are plain text."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from kit.base.words import shorten
from kit.trace.source import Stack
from kit.trace.steps import Action, Effect, Parting, Step, Trace, Wait, WaitKind
from kit.view.landmarks import fault_target

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FOR_THE_GIL = {Action.LOCK: "takes", Action.UNLOCK: "releases"}


def printable(text: str) -> str:
    """Control characters would steer a terminal and are not allowed in XML."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def listing(items: Sequence[str], limit: int = 6) -> str:
    if len(items) > limit:
        items = [*items[: limit - 1], f"{len(items) - limit + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def place(stack: Stack) -> str:
    return str(stack[0]) if stack else ""


def source_line(trace: Trace, stack: Stack) -> str:
    for source in trace.sources:
        if stack and source.name == stack[0].file:
            return source.line(stack[0].line).strip().expandtabs(4)
    return ""


def effect_phrase(effect: Effect) -> str:
    verb = _FOR_THE_GIL.get(effect.action) if effect.target == "the GIL" else None
    phrase = f"{verb or effect.action} {shorten(effect.target, 80)}".strip()
    if effect.value is None:
        return f"{phrase} (nobody is waiting)" if effect.action is Action.SIGNAL else phrase
    value = shorten(" ".join(effect.value.splitlines()), 60)
    match effect.action:
        case Action.READ | Action.WRITE:
            return f"{phrase} = {value}"
        case Action.EXIT:
            return f"{phrase} with status {value}"
        case Action.RETURN:
            return f"{phrase} with {value}"
        case Action.SLEEP:
            return f"{phrase} for {value}"
        case Action.SIGNAL:
            return f"{phrase} (waking {value})"
        case Action.VANISH:
            return f"is {value}"
        case Action.WAKE | Action.BLOCK:
            return f"{phrase} {value}"
        case _:
            return f"{phrase} ({value})"


def step_phrase(step: Step, limit: int = 8, about: str | None = None) -> str:
    """What the step did. Of too many effects, those on `about` stay, and reads go first."""
    effects = step.effects

    def weight(index: int) -> tuple[bool, bool, int]:
        effect = effects[index]
        return effect.target == about, effect.action is not Action.READ, index

    kept = sorted(sorted(range(len(effects)), key=weight)[-limit:])
    phrase = listing(list(_phrases(step, [effects[index] for index in kept])), limit)
    phrase = phrase or "runs"
    return phrase + (f" (+{len(effects) - limit} more)" if len(effects) > limit else "")


def _phrases(step: Step, effects: list[Effect]) -> Iterator[str]:
    for action, run in groupby(effects, key=lambda effect: effect.action):
        alike = list(run)
        own = [wait for wait in step.waits if wait.thread == step.thread]
        if action in (Action.SPAWN, Action.JOIN):
            yield f"{action} {listing([effect.target for effect in alike], len(alike))}"
        elif action is Action.BLOCK and own and own[0].kind is WaitKind.JOIN:
            yield f"{effect_phrase(alike[-1])} to end"
        else:
            yield from map(effect_phrase, alike)


def caption(trace: Trace, index: int, limit: int = 8) -> str:
    step = trace.steps[index]
    return f"{step.thread} {step_phrase(step, limit, fault_target(trace))}."


def wait_phrase(wait: Wait, fate: str | None = None, purpose: str | None = None) -> str:
    """`fate` says what became of the holder, as in "has ended"."""
    gone = f", which {fate}" if fate else ""
    match wait.kind:
        case WaitKind.JOIN:
            joined = wait.holder or wait.target
            return f"waits for {'itself' if joined == wait.thread else joined} to end" + (
                f", but it {fate}" if fate else ""
            )
        case WaitKind.CONDITION:
            return f"waits for a signal on {wait.target}"
        case WaitKind.SPIN:
            return f"spins until {wait.target} changes"
    waits = f"waits for {wait.target}" + (f" {purpose}" if purpose else "")
    if wait.holder is None:
        return waits
    if wait.holder == wait.thread:
        return f"{waits}, which it holds itself"
    if purpose:
        return f"needs {wait.target} {purpose}, but {wait.holder}{gone and f'{gone},'} holds it"
    return f"{waits}, held by {wait.holder}{gone}"


def parting_sentence(trace: Trace, parting: Parting) -> str:
    opening = f"The nearest passing run parts from this one at step {parting.step + 1}"
    if parting.step >= len(trace.steps):
        return f"{opening}, where {parting.thread} goes on."
    here = trace.steps[parting.step].thread
    if here == parting.thread:
        return f"{opening}, where {here} goes on in another way."
    return f"{opening}, where {parting.thread} goes on instead of {here}."
