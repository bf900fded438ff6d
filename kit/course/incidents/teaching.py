"""What a lesson asks of the learner. None of it shows its answers when printed."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Choice:
    text: str
    correct: bool = field(repr=False)
    explanation: str = field(repr=False)


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    options: tuple[Choice, ...]


@dataclass(frozen=True)
class Exercise:
    task: str
    base: str  # the variant that an answer is applied to
    merged: str  # the variant that a passing answer is compared with
    scenarios: Path  # a Python file, each of whose public functions is a scenario
    replace: tuple[str, ...]  # the definitions of the base that an answer may replace
    hold_gil: bool
    hints: tuple[str, ...] = field(repr=False)
    solution: str = field(repr=False)  # text that applies to the base as an answer does
    language: str = "c"
