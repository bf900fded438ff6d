"""How far a search goes, and what it counts as a failure."""

from dataclasses import dataclass

DEFAULT_EXECUTIONS = 20_000


@dataclass(frozen=True)
class Options:
    keep_going: bool = False
    allow_races: bool = False
    max_executions: int | None = None
    seconds: float | None = None
    late_timeouts: bool = False
    explains_weak_orders: bool = False  # with more searches: see weak.py
