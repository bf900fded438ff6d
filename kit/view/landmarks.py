"""The steps that every view of a trace points out."""

from enum import StrEnum

from kit.trace.steps import Parting, Trace


class Landmark(StrEnum):
    FAILURE = "the failure"
    CAUSE = "the cause"
    PARTING = "a passing run parts here"


def landmarks(trace: Trace, parting: Parting | None) -> dict[Landmark, int]:
    steps = {
        Landmark.FAILURE: len(trace.steps) - 1 if trace.failure else None,
        Landmark.CAUSE: trace.failure.cause if trace.failure else None,
        Landmark.PARTING: parting.step if parting else None,
    }
    return {
        landmark: index
        for landmark, index in steps.items()
        if index is not None and 0 <= index < len(trace.steps)
    }


def landmarks_at(trace: Trace, parting: Parting | None, index: int) -> tuple[Landmark, ...]:
    return tuple(mark for mark, step in landmarks(trace, parting).items() if step == index)


def fault_target(trace: Trace) -> str | None:
    return trace.failure.target if trace.failure else None


def is_part(name: str, whole: str) -> bool:
    return name.startswith((f"{whole}.", f"{whole}["))


def overlap(one: str, other: str) -> bool:
    return one == other or is_part(one, other) or is_part(other, one)


def accesses_to_target(trace: Trace) -> list[int]:
    """The steps that touch the memory or lock at fault."""
    target = fault_target(trace)
    return [
        index
        for index, step in enumerate(trace.steps)
        if target and any(overlap(effect.target, target) for effect in step.effects)
    ]
