"""Source text, and places in it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Source:
    """One file or notebook cell. `name` is for display and is never a path of this machine."""

    name: str
    language: Literal["c", "python"]
    text: str

    def line(self, number: int) -> str:
        # Not splitlines(): compilers do not count a form feed as a line break.
        lines = self.text.split("\n")
        return lines[number - 1] if 0 < number <= len(lines) else ""


@dataclass(frozen=True)
class Location:
    """A line of the `Source` whose name is `file`."""

    file: str
    line: int
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


type Stack = tuple[Location, ...]
"""The user's own frames, Python and C, innermost first. Empty outside the user's code."""
