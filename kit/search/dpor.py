"""Source-set dynamic partial-order reduction with sleep sets.

After Abdulla, Aronis, Jonsson and Sagonas, "Optimal dynamic partial order reduction" (POPL 2014).
Schedules that differ only in the order of independent moves end alike, so one of them is enough.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kit.search.moves import Choice, Footprint, Move, Plan
from kit.search.order import Order


class DivergedError(Exception):
    """The same prefix gave different moves, so no search of this program can be complete."""

    def __init__(self, index: int) -> None:
        self.index = index


@dataclass(slots=True)
class _State:
    """The moment before one move of the current path."""

    asleep: dict[int, Footprint]  # threads whose next move is covered by another branch
    to_try: list[int] = field(default_factory=list)
    tried: int = 0
    current: Footprint = field(default_factory=Footprint)  # over all choices of the path's thread


class Dpor:
    """Call `next_plan`, run it, `record` the run, and repeat until there is no plan."""

    def __init__(self) -> None:
        self._order = Order()
        self._states = [_State({})]
        self._started = False

    def next_plan(self) -> Plan | None:
        if not self._started:
            self._started = True
            return Plan((), {})
        moves = self._order.moves
        while moves:
            move = moves[-1]
            self._order.truncate(len(moves) - 1)
            del self._states[len(moves) + 1 :]
            if branch := self._next_branch(self._states[-1], move):
                prefix = (*(Choice(m.thread, m.choice) for m in moves), branch)
                return Plan(prefix, self._states[-1].asleep)
        return None

    def record(self, moves: Sequence[Move], unrun: Mapping[int, Sequence[Move]]) -> None:
        """Take a run of the last plan.

        `unrun[n]` holds moves that threads were still waiting to make after n moves, and never did.
        A barrier among them could have been made in the place of the next move.
        """
        known = self._order.moves
        for index, expected in enumerate(known):
            if index >= len(moves) or moves[index] != expected:
                raise DivergedError(index)
        for move in moves[len(known) :]:
            self._add_reversals(move)
            self._order.append(move)
            state = self._states[-1]
            state.current = state.current.including(move)
            asleep = {t: f for t, f in state.asleep.items() if not f.conflicts_with(move)}
            self._states.append(_State(asleep))
            for waiting in unrun.get(len(known), ()):
                if waiting.is_barrier:
                    self._states[-1].to_try.append(waiting.thread)
                else:
                    self._add_reversals(waiting)

    def share_searched(self) -> float:
        """A rough guess, which takes all the known branches of a state to be of one size."""
        share, weight = 0.0, 1.0
        for state in self._states:
            weight /= state.tried + 1 + len(state.to_try)
            share += weight * state.tried
        return share + weight

    @staticmethod
    def _next_branch(state: _State, explored: Move) -> Choice | None:
        if explored.choice + 1 < explored.options:
            return Choice(explored.thread, explored.choice + 1)
        if not state.to_try:
            return None
        state.asleep[explored.thread] = state.current
        state.current = Footprint()
        state.tried += 1
        return Choice(state.to_try.pop(0))

    def _add_reversals(self, move: Move) -> None:
        for index, threads in self._order.reversals(move):
            state = self._states[index]
            if not any(thread in state.asleep or thread in state.to_try for thread in threads):
                state.to_try.append(threads[0])
