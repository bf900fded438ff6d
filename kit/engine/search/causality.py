"""Tells when two orders of the same moves differ only in who passed a gate first.

That is so if each pair of moves that conflict on memory comes in the same order. moves.h says what
a conflict is.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from kit.engine.protocol.exchange import Move, MoveFlag
from kit.program.compile.cache import digest

_MOVE = struct.Struct(f"{len(Move._fields)}Q")
_TOUCH = struct.Struct("QBB2xI")  # cell, mask, writes, is_gate
_CONFLICTS_WITH_ALL = MoveFlag.TOUCHES_ALL | MoveFlag.IS_BARRIER

type _Name = tuple[int, int]  # a move's thread, and which of that thread's moves it is


def causal_digest(record: bytes, length: int, *, with_gates: bool = False) -> bytes:
    """Of an execution's first `length` moves: what each chose, and which it had to follow."""
    made: Counter[int] = Counter()
    follows: dict[_Name, tuple[int, list[_Name]]] = {}
    uses: defaultdict[int, list[tuple[_Name, int, int]]] = defaultdict(list)
    walls: list[_Name] = []
    for move, touches in islice(_moves(record), length):
        made[move.thread] += 1
        name, earlier = (move.thread, made[move.thread]), set(walls)
        if move.flags & _CONFLICTS_WITH_ALL:
            earlier.update(follows)
            walls.append(name)
        for cell, mask, writes, is_gate in _TOUCH.iter_unpack(touches):
            if with_gates or not is_gate:
                earlier.update(by for by, of, wrote in uses[cell] if of & mask and wrote | writes)
                uses[cell].append((name, mask, writes))
        follows[name] = move.choice, sorted(earlier)
    return digest(repr(sorted(follows.items())).encode()).encode()


def _moves(record: bytes) -> Iterator[tuple[Move, bytes]]:
    end = 0
    while end < len(record):
        move, touches = Move(*_MOVE.unpack_from(record, end)), end + _MOVE.size
        end = touches + move.touch_count * _TOUCH.size
        if not move.flags & MoveFlag.NEVER_RAN:
            yield move, record[touches:end]
