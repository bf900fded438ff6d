"""A reason to refuse an answer before any search."""

from collections.abc import Sequence
from typing import NamedTuple


class Objection(NamedTuple):
    line: int  # of the answer
    message: str
    is_trespass: bool = False  # the answer changes something that the exercise protects
    file: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


def trespass(line: int, name: str, replaceable: Sequence[str]) -> Objection:
    may = f"You may add new definitions, and replace these: {', '.join(replaceable)}."
    return Objection(line, f"{name} is not yours to change. {may}", is_trespass=True)
