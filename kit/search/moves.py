"""An execution as the search sees it: who moved, and which shared state each move touched."""

from typing import NamedTuple


class Touch(NamedTuple):
    """Some bytes (`mask`) of one eight-byte `cell` of memory or of scheduler state."""

    cell: int
    mask: int
    writes: bool


class Move(NamedTuple):
    """One thread's run from a scheduling point to the next.

    A move may have to wait at a gate, such as a mutex. `gate` is that cell, or 0, and the move can
    run while the gate's state has one of the bits of `needs`. Every move that reads or changes
    a gate touches its cell, and lists in `gates_before` the state that it found.
    """

    thread: int
    touches: tuple[Touch, ...] = ()
    gate: int = 0
    needs: int = 0
    gates_before: tuple[tuple[int, int], ...] = ()
    choice: int = 0  # which of its `options` it took, such as the waiter that a signal woke
    options: int = 1
    touches_all: bool = False
    is_barrier: bool = False  # follows all earlier moves at once, and no later one can overtake it


class Choice(NamedTuple):
    thread: int
    choice: int = 0


class Footprint(NamedTuple):
    touches: frozenset[Touch] = frozenset()
    touches_all: bool = False

    def including(self, move: Move) -> "Footprint":
        return Footprint(self.touches.union(move.touches), self.touches_all or move.touches_all)

    def conflicts_with(self, move: Move) -> bool:
        return (
            self.touches_all
            or move.touches_all
            or any(
                ours.cell == theirs.cell
                and ours.mask & theirs.mask
                and (ours.writes or theirs.writes)
                for ours in self.touches
                for theirs in move.touches
            )
        )


class Plan(NamedTuple):
    """Follow `prefix`. From its last move on, run no sleeper until a move conflicts with it."""

    prefix: tuple[Choice, ...]
    sleepers: dict[int, Footprint]
