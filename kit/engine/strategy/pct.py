"""Which random schedule to run next. c/core/priorities.c turns each into decisions."""

from itertools import cycle
from typing import NamedTuple

# A bug of depth d needs d things in a certain order. Depth 0 picks any thread at every move.
_DEPTHS = (3, 2, 3, 1, 3, 0, 3, 2, 4, 3, 5, 0)
# Every fourth schedule is not PCT's: it stops all threads at one site of the code in so many.
_SITE_ODDS = (3, 8, 20, 60)


class Sample(NamedTuple):
    seed: int
    depth: int
    expected_moves: int
    one_site_in: int = 0


class Pct:
    """Probabilistic concurrency testing. The seeds count up, so every search draws the same."""

    def __init__(self) -> None:
        self.drawn = 0
        self._depths = cycle(_DEPTHS)
        self._site_odds = cycle(_SITE_ODDS)
        self._moves = 1.0

    def next_sample(self) -> Sample:
        self.drawn += 1
        if self.drawn % 4 == 0:
            return Sample(self.drawn, 1, round(self._moves), next(self._site_odds))
        return Sample(self.drawn, next(self._depths), round(self._moves))

    def record(self, moves: int) -> None:
        self._moves = max(1, self._moves + (moves - self._moves) / self.drawn)
