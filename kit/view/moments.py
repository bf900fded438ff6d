"""The state of the program after each step that gets a frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from kit.trace.source import Stack
from kit.trace.steps import Action, Effect, Manner, Step, Trace, Wait
from kit.view import wording
from kit.view.fields import effects_by_field, is_aggregate, is_part
from kit.view.landmarks import stores_late


@dataclass(frozen=True)
class Value:
    now: str
    before: str | None = None  # what the last write replaced, if that was seen
    written_at: int | None = None
    is_freed: bool = False


@dataclass(frozen=True)
class Moment:
    index: int
    step: Step
    failed: bool = False
    stacks: Mapping[str, Stack] = field(default_factory=dict)  # where each was last in user code
    ended: frozenset[str] = frozenset()  # vanished threads too
    values: Mapping[str, Value] = field(default_factory=dict)
    vanished: Mapping[str, str] = field(default_factory=dict)  # how, as in "killed by the exit"
    retrying: frozenset[str] = frozenset()  # last seen spinning, even if they may now go on

    def fate(self, thread: str) -> str | None:
        if thread in self.vanished:
            return f"was {self.vanished[thread]}"
        return "has ended" if thread in self.ended else None

    def wait_phrase(self, wait: Wait) -> str:
        purpose = wording.MANNERS[Manner.TO_END] if wait.is_to_end else ""
        return wording.wait_phrase(wait, self.fate(wait.holder or ""), purpose)


def moments(trace: Trace, indices: list[int]) -> list[Moment]:
    wanted = set(indices)
    stacks: dict[str, Stack] = {}
    ended: frozenset[str] = frozenset()
    vanished: dict[str, str] = {}
    values: dict[str, Value] = {}
    retrying: frozenset[str] = frozenset()
    parents = []
    found = []
    for index, step in enumerate(trace.steps):
        failure = trace.failure if index == len(trace.steps) - 1 else None
        seen = [(step.thread, step.stack), *((wait.thread, wait.stack) for wait in step.waits)]
        if failure and failure.thread:
            seen.append((failure.thread, failure.stack))
        stacks.update((thread, stack) for thread, stack in seen if stack)
        _update(values, _as_memory_has_it(step, index), index)
        is_idle = any(effect.manner is Manner.SPINNING for effect in step.effects)
        retrying = retrying | {step.thread} if is_idle else retrying - {step.thread}
        for effect in step.effects:
            if effect.action in (Action.END, Action.VANISH):
                ended |= {step.thread}
            if effect.action is Action.VANISH:
                vanished = vanished | {step.thread: wording.MANNERS[effect.manner]}
            elif effect.action is Action.FORK:
                parents.append((ended, vanished, dict(values)))
            elif effect.action is Action.RESUME and parents:
                ended, vanished, values = parents.pop()
        if index in wanted:
            state = dict(stacks), ended, dict(values), vanished, retrying
            found.append(Moment(index, step, bool(failure), *state))
    return found


def _is_in_block(name: str, block: str) -> bool:
    dereferenced = name == f"*{block}" or name.startswith(f"{block}->")
    return dereferenced or is_part(name, block) or (name == block and block.startswith("*"))


def _as_memory_has_it(step: Step, index: int) -> Step:
    """A stale read or a late store says only that the newest store is still the variable's."""
    newest: dict[str, str] = {}
    effects = []
    for effect in step.effects:
        name = effect.target
        if effect.missed:
            newest[name] = effect.missed.newest.value
        is_write_back = effect.action is Action.WRITE and stores_late(step, index, name)
        is_behind = name in newest and (effect.missed or is_write_back)
        effects.append(Effect(Action.READ, name, newest[name] or None) if is_behind else effect)
    return replace(step, effects=tuple(effects)) if newest else step


def _update(values: dict[str, Value], step: Step, index: int) -> None:
    for effect in effects_by_field(step):
        name, old = effect.target, values.get(effect.target)
        if effect.action in (Action.FREE, Action.ALLOCATE):
            for part in [known for known in values if _is_in_block(known, name)]:
                before = values.pop(part).now
                if effect.action is Action.FREE:
                    values[part] = Value("freed", before, index, is_freed=True)
        elif effect.value is None:
            continue
        elif effect.action is Action.WRITE:
            # A write to a struct outdates what was seen of its fields, and the other way round.
            for known, value in list(values.items()):
                inside = is_part(known, name) or (name[:1] == "*" and _is_in_block(known, name))
                if inside or (is_part(name, known) and is_aggregate(value.now)):
                    del values[known]
            values[name] = Value(effect.value, old.now if old else None, index)
        elif effect.action is Action.READ and not (old and old.is_freed):
            values[name] = old if old and old.now == effect.value else Value(effect.value)
