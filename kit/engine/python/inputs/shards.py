"""`hash(key) % count`, which picks another lock or queue for the same key in each real run."""

import itertools
from collections import defaultdict
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.python.access import sharing, usage
from kit.engine.python.inputs import set_orders
from kit.engine.python.inputs.addresses import Arbitrary

_MOST_IN_EVERY_WAY, _MOST_SHARDS = 4, 1 << 20

hashes: set[int] = set()
"""Those that the program has asked for, of keys whose hashes vary."""

_shards: defaultdict[int, dict[int, int]] = defaultdict(dict)  # by their count, and then by hash


def shard_of(node: str, left: Any, right: object) -> int | None:
    """None if the real operator is to answer."""
    if type(left) not in (int, Arbitrary) or type(right) is not int or left not in hashes:
        return None
    is_mask = node == "BitAnd" and not right & (right + 1)
    count = right if node == "Mod" else right + 1 if is_mask else 0
    if not 1 < count <= _MOST_SHARDS or not scheduler.is_watching:
        return None
    if not set_orders.are_searched:
        scheduler.note_hashes(False)
        return None
    set_orders.begin_choice()
    known = _shards[count]
    sharing.touch(usage.whole(_shards, left not in known))
    if left not in known:
        options = _options(count, set(known.values()))
        known[left] = options[scheduler.choose(len(options))]
    return known[left]


def _options(count: int, taken: set[int]) -> list[int]:
    """Each end, each other key's shard, and one between each two of those."""
    if count <= _MOST_IN_EVERY_WAY:
        return list(range(count))
    marks = sorted({0, count - 1, *taken})
    return sorted({*marks, *((low + high) // 2 for low, high in itertools.pairwise(marks))})
