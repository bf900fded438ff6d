"""What one execution reported."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from kit.runtime.exchange import Ending, Exchange, Fault, Feature, MoveFlag, Sighting
from kit.search.moves import Choice, Move, Touch

_HEADER_WORDS = 7


class Race(NamedTuple):
    earlier: int
    later: int
    is_data_race: bool  # both are C's own accesses


class Model(NamedTuple):
    """What decides where the scheduling points are. A prefix makes sense under one model only."""

    promoted: frozenset[int]
    features: Feature


@dataclass(frozen=True)
class Execution:
    model: Model
    ending: Ending
    detail: int
    segment: int
    sightings: Sighting
    fault: Fault
    fault_site: int
    fault_move: int
    preemptions: int
    thread_count: int
    library_base: int
    moves: list[Move]
    unrun: dict[int, list[Move]]
    races: list[Race]
    journal: bytes
    output: str
    reason: str  # why it gave up, as the rest of a sentence that starts "the program"

    @property
    def choices(self) -> tuple[Choice, ...]:
        """The moves that lead to its fault, or else all of them."""
        moves = self.moves[: self.fault_move + 1] if self.fault else self.moves
        return tuple(Choice(move.thread, move.choice) for move in moves)


def read_execution(exchange: Exchange, model: Model, reason: str) -> Execution:
    report = exchange.report
    moves: list[Move] = []
    unrun: defaultdict[int, list[Move]] = defaultdict(list)
    words = tuple(exchange.moves[: report.move_words])
    start = 0
    while start < len(words):
        end = start + _HEADER_WORDS + 2 * words[start + 6]
        is_unrun = words[start + 5] & MoveFlag.NEVER_RAN
        (unrun[len(moves)] if is_unrun else moves).append(_move(words[start:end]))
        start = end
    races = exchange.races[: 3 * report.race_count]
    return Execution(
        model,
        Ending(report.ending),
        report.detail,
        report.segment,
        Sighting(report.sightings),
        Fault(report.fault),
        report.fault_site,
        report.fault_move,
        report.preemptions,
        report.thread_count,
        report.library_base,
        moves,
        unrun,
        [Race(races[i], races[i + 1], bool(races[i + 2])) for i in range(0, len(races), 3)],
        bytes(memoryview(exchange.journal).cast("B")[: report.journal_bytes]),
        bytes(exchange.output[: report.output_bytes]).decode(errors="replace"),
        reason,
    )


@lru_cache(maxsize=4096)
def _move(words: tuple[int, ...]) -> Move:
    thread, gate, needs, choice, options, flags, _ = words[:_HEADER_WORDS]
    pairs = list(zip(words[_HEADER_WORDS::2], words[_HEADER_WORDS + 1 :: 2], strict=True))
    return Move(
        thread,
        tuple(Touch(cell, details & 0xFF, bool(details & 0x100)) for cell, details in pairs),
        gate,
        needs,
        tuple((cell, details >> 16) for cell, details in pairs if details & 0x200),
        choice,
        options,
        bool(flags & MoveFlag.TOUCHES_ALL),
        bool(flags & MoveFlag.IS_BARRIER),
    )
