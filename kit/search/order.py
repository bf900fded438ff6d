"""The happens-before order of one execution, and the races that another schedule could reverse."""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from kit.search.moves import Move, Touch


class Order:
    """Grows and shrinks with the search's current path.

    A set of moves is an integer with one bit per index. `past[i]` holds i and all before it.
    """

    def __init__(self) -> None:
        self.moves: list[Move] = []
        self.past: list[int] = []
        self._by_thread: defaultdict[int, list[int]] = defaultdict(list)
        self._by_cell: defaultdict[int, list[tuple[int, int, bool]]] = defaultdict(list)
        self._touching_all: list[int] = []
        self._barriers: list[int] = []

    def append(self, move: Move) -> None:
        index = len(self.moves)
        past = self._own_past(move) | 1 << index
        for earlier in self._conflicts(move):
            past |= self.past[earlier]
        self.moves.append(move)
        self.past.append(past)
        self._by_thread[move.thread].append(index)
        for cell, mask, writes in move.touches:
            self._by_cell[cell].append((index, mask, writes))
        if move.touches_all:
            self._touching_all.append(index)
        if move.is_barrier:
            self._barriers.append(index)

    def truncate(self, length: int) -> None:
        while len(self.moves) > length:
            move = self.moves.pop()
            self.past.pop()
            self._by_thread[move.thread].pop()
            for touch in move.touches:
                self._by_cell[touch.cell].pop()
                if not self._by_cell[touch.cell]:
                    del self._by_cell[touch.cell]
            if move.touches_all:
                self._touching_all.pop()
            if move.is_barrier:
                self._barriers.pop()

    def reversals(self, move: Move) -> Iterator[tuple[int, list[int]]]:
        """For a move that comes next: each earlier move that it could have overtaken, with the
        threads that can go first in that one's place to bring this about."""
        own_past = self._own_past(move)
        conflicts = {i for i in self._conflicts(move) if not own_past >> i & 1}
        if not conflicts or move.is_barrier:
            return
        implied = 0
        for index in conflicts:
            implied |= self.past[index] ^ 1 << index
        races = {index for index in conflicts if not implied >> index & 1}
        if move.gate:
            # A lock cannot overtake the unlock that let it in, but it can overtake the lock before.
            races = {index for index in races if self._was_open(move, index)}
            races.update(self._gate_races(move, own_past))
            conflicts |= races
        for index in sorted(races):
            yield index, self._first_movers(index, move, own_past, conflicts)

    def _own_past(self, move: Move) -> int:
        own = self._by_thread[move.thread]
        past = self.past[own[-1]] if own else 0
        return past | self.past[self._barriers[-1]] if self._barriers else past

    def _conflicts(self, move: Move) -> Iterator[int]:
        """Earlier moves that conflict with this one. Those left out happen before these."""
        if move.touches_all:
            yield from (indexes[-1] for indexes in self._by_thread.values() if indexes)
        yield from self._touching_all[-1:]
        for touch in move.touches:
            yield from self._conflicts_on(touch)

    def _conflicts_on(self, touch: Touch) -> Iterator[int]:
        uncovered = touch.mask
        for index, mask, writes in reversed(self._by_cell.get(touch.cell, ())):
            if mask & uncovered and (writes or touch.writes):
                yield index
                if writes:
                    uncovered &= ~mask
                    if not uncovered:
                        return

    def _gate_races(self, move: Move, own_past: int) -> Iterator[int]:
        """The last conflicting moves that found the move's gate open."""
        changes_gate = any(t.cell == move.gate and t.writes for t in move.touches)
        on_gate = reversed(self._by_cell.get(move.gate, ()))
        rivals = heapq.merge(
            ((index, writes) for index, _, writes in on_gate if writes or changes_gate),
            ((index, True) for index in reversed(self._touching_all)),
            reverse=True,
        )
        covered = own_past
        for index, writes in rivals:
            if not covered >> index & 1:
                if not self._was_open(move, index):
                    continue
                yield index
                covered |= self.past[index]
            if writes:
                return

    def _was_open(self, move: Move, index: int) -> bool:
        """Whether the move's gate would let it through in the place of the move at `index`, once
        all that does not depend on that one has run."""
        witness = move
        for later, _, _ in reversed(self._by_cell.get(move.gate, ())):
            if not self.past[later] >> index & 1:
                if later < index:
                    break
                continue
            witness = self.moves[later]
        return bool(dict(witness.gates_before)[move.gate] & move.needs)

    def _first_movers(self, index: int, move: Move, own_past: int, rivals: set[int]) -> list[int]:
        """Threads that can start the sequence: what does not depend on `index`, then `move`."""
        independent = 0
        threads = []
        for later in range(index + 1, len(self.moves)):
            past = self.past[later]
            if not past >> index & 1:
                if not past & independent:
                    threads.append(self.moves[later].thread)
                independent |= 1 << later
        needed = own_past
        for rival in rivals:
            needed |= self.past[rival]
        if not needed & independent:
            threads.insert(0, move.thread)
        return threads
