"""An execution's moves, for the Python that looks at single ones. c/search.h says what they are."""

from collections.abc import Iterator
from typing import NamedTuple

from kit.engine.protocol.exchange import MoveFlag

_HEADER_WORDS = 7


class Move(NamedTuple):
    thread: int
    gate: int
    needs: int
    choice: int  # which of its `options` it took, such as the waiter that a signal woke
    options: int
    flags: int
    touch_count: int

    @property
    def is_barrier(self) -> bool:
        return bool(self.flags & MoveFlag.IS_BARRIER)


class Choice(NamedTuple):
    thread: int
    choice: int = 0


def moves_made(record: bytes) -> Iterator[Move]:
    words, start = memoryview(record).cast("Q"), 0
    while start < len(words):
        move = Move(*words[start : start + _HEADER_WORDS])
        start += _HEADER_WORDS + 2 * move.touch_count
        if not move.flags & MoveFlag.NEVER_RAN:
            yield move
