"""Plays every move of a game, up to a cap, and keeps each position once."""

import heapq
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count

from kit.api.game import Game
from kit.base.errors import KitError
from kit.course.recording import schema
from kit.course.recording.views import deeds, position_view
from kit.trace.position import Option, Position
from kit.trace.steps import Action, Trace

MOST_POSITIONS = 600
_CHANGES = (Action.WRITE, Action.FREE, Action.WAIT)  # a wait joins a queue


@dataclass(eq=False)
class _Node:
    position: Position
    depth: int  # the scheduler's moves since the start
    moves: dict[Option, tuple["_Node", tuple[schema.Deed, ...]]] = field(default_factory=dict)


def record_game(game: Game, goal: str, text: str, cap: int = MOST_POSITIONS) -> schema.RecordedGame:
    nodes = _Walk(game, cap).nodes
    sources = (source for node in nodes for source in node.position.trace.sources)
    return schema.RecordedGame(
        text=text,
        goal=goal,
        sources={source.name: (source.language, source.text) for source in sources},
        positions=_merged(nodes),
    )


class _Walk:
    """Takes a way to win first. Then those with the fewest switches, which people try most."""

    def __init__(self, game: Game, cap: int) -> None:
        self._game, self._cap = game, cap
        self._by_state: dict[Hashable, _Node] = {}
        self._pending: list[tuple[int, int, _Node, Option]] = []
        self._arrivals = count()
        start = self._add(None, _Node(game.position, 0), 0, "")
        self._follow_the_hints(start)
        while self._pending:
            switches, _, node, option = heapq.heappop(self._pending)
            with suppress(KitError):  # the model does not cover that move, so it stays unrecorded
                self._play(node, option, switches)

    @property
    def nodes(self) -> list[_Node]:
        return list(self._by_state.values())

    def _follow_the_hints(self, node: _Node | None) -> None:
        with suppress(KitError):
            while node and (option := self._game.hint().option):
                self._game.move(option)
                node = self._play(node, option, 0)
        self._game.reset()

    def _play(self, node: _Node, option: Option, switches: int) -> _Node | None:
        if option not in node.moves:
            digest, trace = self._game.glance(option.path)
            if not (reached := self._by_state.get(state := (digest, _experience(trace)))):
                if len(self._by_state) >= self._cap:
                    return None
                reached = _Node(self._game.look(option.path), len(option.path))
                self._add(state, reached, switches, option.thread)
            after = reached.position.trace if reached.position.is_over else trace
            node.moves[option] = reached, deeds(node.position.trace, after)
        return node.moves[option][0]

    def _add(self, state: Hashable, node: _Node, switches: int, mover: str) -> _Node:
        self._by_state[state] = node
        could_go_on = any(each.thread == mover and each.runs_on for each in node.position.threads)
        for standing in node.position.threads:
            for option in standing.options:
                is_switch = could_go_on and standing.thread != mover
                # A thread that spins can move for ever, which must not use up the cap.
                cost = switches + is_switch + (standing.reason is not None)
                heapq.heappush(self._pending, (cost, next(self._arrivals), node, option))
        return node


def _experience(trace: Trace) -> Hashable:
    """What each thread did and saw, and the order in which those that share a lock changed things.

    The order in which they took the lock matters only through these. Writes are not told apart by
    name, since a struct and its field have two.
    """
    own, turns, locks = defaultdict(list), defaultdict(list), defaultdict(set)
    for step in trace.steps:
        for effect in step.effects:
            if effect.action is not Action.BLOCK:
                # Without the steps of what it missed, whose numbers depend on the way here.
                seen = replace(effect, missed=None), effect.missed and effect.missed.count
                own[step.thread].append((step.stack, seen))
            if effect.action in (Action.LOCK, Action.PASS):
                locks[step.thread].add(effect.target)
            elif effect.action in _CHANGES:
                for lock in locks[step.thread]:
                    turns[lock].append(step.thread)
    return tuple(frozenset((key, tuple(row)) for key, row in of.items()) for of in (own, turns))


def _merged(nodes: list[_Node]) -> tuple[schema.Position, ...]:
    """Positions that look the same, and whose moves do and lead to the same, become one."""
    numbers: dict[_Node, int] = {}
    distinct: dict[schema.Position, int] = {}
    for node in sorted(nodes, key=lambda node: -node.depth):
        view, threads = position_view(node.position), []
        for standing, thread in zip(node.position.threads, view.threads, strict=True):
            moves = list(thread.moves)
            for index, option in enumerate(standing.options):
                if option in node.moves:
                    reached, done = node.moves[option]
                    moves[index] = schema.Move(
                        label=moves[index].label, to=numbers[reached], deeds=done
                    )
            threads.append(thread.model_copy(update={"moves": tuple(moves)}))
        view = view.model_copy(update={"threads": tuple(threads)})
        numbers[node] = distinct.setdefault(view, len(distinct))
    return tuple(distinct)
