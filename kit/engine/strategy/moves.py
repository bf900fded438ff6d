"""An execution's moves, for the Python that looks at single ones."""

from collections.abc import Iterator

from kit.engine.protocol.exchange import Move, MoveFlag


def moves_made(record: bytes) -> Iterator[Move]:
    words, start, width = memoryview(record).cast("Q"), 0, len(Move._fields)
    while start < len(words):
        move = Move(*words[start : start + width])
        start += width + 2 * move.touch_count
        if not move.flags & MoveFlag.NEVER_RAN:
            yield move
