"""What a recording holds. Every string is plain text, except in an animation."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Deed(_Record):
    """One line of what a move did."""

    thread: str
    text: str
    place: str
    kind: Literal["step", "write", "failure"]


class Move(_Record):
    label: str
    to: int | None = None  # a position, or None if that was not recorded
    deeds: tuple[Deed, ...] = ()


class Waiting(_Record):
    target: str  # empty for a join
    holder: str
    in_cycle: bool


class Thread(_Record):
    name: str
    state: str  # empty if it can simply move
    stack: tuple[tuple[str, int, str], ...]  # file, line and function, innermost first
    holds: tuple[str, ...]
    waiting: Waiting | None
    has_failed: bool
    moves: tuple[Move, ...]
    runs_on: bool  # whether "Run until blocked" makes its first move, once it is under way


class History(_Record):
    """An atomic variable under weak memory."""

    variable: str
    stores: tuple[tuple[str, str], ...]  # oldest first: a value, and the thread that stored it
    oldest_visible: tuple[tuple[str, int], ...]  # each thread may read that store, or a later one


class Position(_Record):
    threads: tuple[Thread, ...]
    values: tuple[tuple[str, str], ...]
    failure: str  # empty unless the game is won
    is_over: bool
    histories: tuple[History, ...] = ()


class RecordedGame(_Record):
    """It starts at the last position. Each move leads to an earlier one."""

    text: str  # of the output that it stands for
    goal: str
    sources: dict[str, tuple[Literal["c", "python"], str]]
    positions: tuple[Position, ...]

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        for number, position in enumerate(self.positions):
            targets = (move.to for thread in position.threads for move in thread.moves)
            if any(to is not None and not 0 <= to < number for to in targets):
                raise ValueError(f"a move of position {number} leads nowhere")
        if not self.positions:
            raise ValueError("a game has no position")
        return self


class Fix(_Record):
    language: Literal["c", "python"]
    diff: tuple[tuple[str, str], ...]  # each line, after its sign
    passed: bool
    rows: tuple[tuple[str, str, str, str], ...]  # a sign, a scenario, its purpose and the failure
    animation: dict[str, Any] | None  # as a notebook stores it


class Recording(_Record):
    format: Literal[1] = 1
    made_from: str  # a digest of the code
    games: tuple[RecordedGame, ...]
    fixes: tuple[Fix, ...]
