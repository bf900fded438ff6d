"""The state of the program after each step that gets a frame."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from kit.trace.source import Stack
from kit.trace.steps import Action, Effect, Step, Trace, Wait
from kit.view.landmarks import is_part

FREED = "freed"
_FLAT_STRUCT = re.compile(r"\{\w+=[\w.&+-]+(, \w+=[\w.&+-]+)*\}")


@dataclass(frozen=True)
class Value:
    now: str
    before: str | None  # what the last write replaced, if that was seen
    written_at: int | None


@dataclass(frozen=True)
class Moment:
    index: int
    step: Step
    failed: bool
    stacks: Mapping[str, Stack]  # where each thread was last seen in the user's code
    ended: frozenset[str]
    values: Mapping[str, Value]

    def wait_of(self, thread: str) -> Wait | None:
        return next((wait for wait in self.step.waits if wait.thread == thread), None)


def moments(trace: Trace, indices: list[int]) -> list[Moment]:
    wanted = set(indices)
    stacks: dict[str, Stack] = {}
    ended: frozenset[str] = frozenset()
    values: dict[str, Value] = {}
    found = []
    for index, step in enumerate(trace.steps):
        failure = trace.failure if index == len(trace.steps) - 1 else None
        seen = [(step.thread, step.stack), *((wait.thread, wait.stack) for wait in step.waits)]
        if failure and failure.thread:
            seen.append((failure.thread, failure.stack))
        stacks.update((thread, stack) for thread, stack in seen if stack)
        if any(effect.action is Action.END for effect in step.effects):
            ended |= {step.thread}
        _update(values, step, index)
        if index in wanted:
            found.append(Moment(index, step, bool(failure), dict(stacks), ended, dict(values)))
    return found


def effects_by_field(step: Step) -> Iterator[Effect]:
    """An access to a struct of plain fields counts as an access to each of them."""
    for effect in step.effects:
        accesses = effect.action in (Action.READ, Action.WRITE)
        if accesses and effect.value and _FLAT_STRUCT.fullmatch(effect.value):
            pointer = effect.target.startswith("*")
            prefix = f"{effect.target[1:]}->" if pointer else f"{effect.target}."
            for field in effect.value[1:-1].split(", "):
                name, value = field.split("=")
                yield Effect(effect.action, prefix + name, value)
        else:
            yield effect


def is_aggregate(value: str) -> bool:
    return value.startswith(("{", "["))


def _is_in_block(name: str, block: str) -> bool:
    dereferenced = name == f"*{block}" or name.startswith(f"{block}->")
    return dereferenced or is_part(name, block) or (name == block and block.startswith("*"))


def _update(values: dict[str, Value], step: Step, index: int) -> None:
    for effect in effects_by_field(step):
        name, old = effect.target, values.get(effect.target)
        if effect.action in (Action.FREE, Action.ALLOCATE):
            for part in [known for known in values if _is_in_block(known, name)]:
                before = values.pop(part).now
                if effect.action is Action.FREE:
                    values[part] = Value(FREED, before, index)
        elif effect.value is None:
            continue
        elif effect.action is Action.WRITE:
            # A write to a struct outdates what was seen of its fields, and the other way round.
            for known, value in list(values.items()):
                if is_part(known, name) or (is_part(name, known) and is_aggregate(value.now)):
                    del values[known]
            values[name] = Value(effect.value, old.now if old else None, index)
        elif effect.action is Action.READ and (not old or old.now not in (effect.value, FREED)):
            values[name] = Value(effect.value, None, None)
