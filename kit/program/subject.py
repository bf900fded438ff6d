"""The program under test, in a form that can be sent to a worker."""

from dataclasses import dataclass

from kit.program.parcel import Parcel
from kit.program.source.snippet import Snippet
from kit.trace.memory import Memory


@dataclass(frozen=True)
class Script:
    path: str
    text: str


@dataclass(frozen=True)
class Subject:
    """With no Python, the snippet's `main` runs. With both, the Python's `scenario(lib)` does."""

    python: Parcel | Script | None
    snippet: Snippet | None
    holds_gil: bool = False
    memory: Memory = Memory.C11
