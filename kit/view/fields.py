"""The parts of a struct or an array: by name, and in a value such as `{id=0, at={x=1}, ...}`."""

import re
from collections.abc import Iterator

from kit.trace.steps import Action, Effect, Step

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|.""", re.DOTALL)
_FIELD = re.compile(r"(\w+)=(.+)", re.DOTALL)


def is_part(name: str, whole: str) -> bool:
    return name.startswith((f"{whole}.", f"{whole}["))


def overlap(one: str, other: str) -> bool:
    return one == other or is_part(one, other) or is_part(other, one)


def is_aggregate(value: str) -> bool:
    return value.startswith(("{", "["))


def members(value: str) -> list[str]:
    """What lies between the outermost commas of an aggregate."""
    found, depth = [""], 0
    for token in _TOKEN.findall(value[1:-1]):
        depth += (token in "{[(") - (token in "}])")
        if token == "," and not depth:
            found.append("")
        else:
            found[-1] += token
    return [member.strip() for member in found]


def effects_by_field(step: Step) -> Iterator[Effect]:
    """An access to a struct counts as an access to each field that its value lists."""
    for effect in step.effects:
        yield from _by_field(effect)


def _by_field(effect: Effect) -> Iterator[Effect]:
    value = effect.value or ""
    is_struct = effect.action in (Action.READ, Action.WRITE) and value[:1] + value[-1:] == "{}"
    fields = [_FIELD.fullmatch(member) for member in members(value)] if is_struct else []
    if not fields or not all(fields):
        yield effect  # it also stands for the fields that are not listed
    prefix = f"{effect.target[1:]}->" if effect.target.startswith("*") else f"{effect.target}."
    for field in filter(None, fields):
        yield from _by_field(Effect(effect.action, prefix + field[1], field[2]))
