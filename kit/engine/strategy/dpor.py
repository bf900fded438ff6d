"""The complete search. It is written in C, as it runs between every two executions: dpor.c."""

import ctypes
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kit.engine.protocol.c_sources import FLAGS, c_snippet
from kit.engine.protocol.exchange import MAX_MOVES, Choice, Exchange, SleeperTouch
from kit.program.compile.build import build

_CHOICE_BYTES, _SLEEPER_BYTES = 8 * len(Choice._fields), 8 * len(SleeperTouch._fields)
_in_use: list[Exchange | None] = []  # the C still writes to it when the next search starts


class Plan(NamedTuple):
    """Follow `prefix`. From its last move on, run no sleeper until a move conflicts with it."""

    prefix: bytes  # each a Choice
    sleepers: bytes  # each a SleeperTouch


class DivergedError(Exception):
    """The same prefix gave different moves, so no search of this program can be complete."""


class Dpor:
    """Call `next_plan`, run it, `record` the run, and repeat until there is no plan.

    Making one ends the search before it.
    """

    def __init__(self, exchange: Exchange | None = None) -> None:
        """With the exchange, it keeps the states that it has searched there: see summaries.c."""
        self._c = _library()
        self._c.start_search(exchange and ctypes.byref(exchange))
        _in_use[:] = [exchange]
        self._prefix = (ctypes.c_char * (_CHOICE_BYTES * (MAX_MOVES + 1)))()
        self._sleepers = ctypes.c_void_p()

    def next_plan(self) -> Plan | None:
        length = self._c.plan_next_run(self._prefix)
        if length < 0:
            return None
        count = self._c.find_sleepers(ctypes.byref(self._sleepers))
        return Plan(
            ctypes.string_at(self._prefix, length * _CHOICE_BYTES),
            ctypes.string_at(self._sleepers, count * _SLEEPER_BYTES),
        )

    def record(self, moves: bytes, skipped: int = 0) -> None:
        """Take a run of the last plan, which began after `skipped` of these moves."""
        if not self._c.record_run(moves, len(moves), skipped):
            raise DivergedError

    def share_searched(self) -> float:
        return float(self._c.share_searched())


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.PyDLL(str(build(c_snippet(Path(__file__).parent), compile_flags=FLAGS)))
    library.record_run.argtypes = (ctypes.c_char_p, ctypes.c_uint64, ctypes.c_uint64)
    library.record_run.restype = ctypes.c_bool
    library.share_searched.restype = ctypes.c_double
    return library
