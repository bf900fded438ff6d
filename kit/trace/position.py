"""Where an execution stands while a person is its scheduler."""

from dataclasses import dataclass

from kit.trace.source import Stack
from kit.trace.steps import Trace


@dataclass(frozen=True)
class Option:
    """A move that can be made now. `label` says what it does, as in "lock mutex_"."""

    thread: str
    label: str
    stack: Stack
    path: tuple[tuple[int, int], ...]  # every move from the start up to and including this one
    choice: tuple[int, int]  # the thread's number, and which way an open choice goes


@dataclass(frozen=True)
class Standing:
    thread: str
    options: tuple[Option, ...]
    reason: str = ""  # why it has none, or why moving it would get it no further


@dataclass(frozen=True)
class Position:
    trace: Trace  # so far; its schedule replays only once the game is over
    threads: tuple[Standing, ...]
    is_over: bool


@dataclass(frozen=True)
class Hint:
    is_reachable: bool | None  # None if the search from here did not finish
    option: Option | None = None  # a move that keeps a failure within reach
