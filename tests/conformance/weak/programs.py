"""Seeded random programs.

Few programs that are wholly random can tell two models apart. So most start from a known one.
"""

import random
from collections import Counter

from tests.conformance.weak.language import (
    ACQ_REL,
    ACQUIRE,
    CREATE,
    END,
    JOIN,
    ORDERS,
    RELAXED,
    RELEASE,
    SEQ_CST,
    START,
    VARIABLES,
    If,
    Step,
    locked,
)
from tests.conformance.weak.shapes import SHAPES, parse
from tests.conformance.weak.verdicts import VERDICTS

LENGTHS = [(2, 2), (3, 2), (3, 3), (4, 3), (2, 2, 1), (2, 2, 2), (3, 2, 1), (2, 2, 1, 1)]
UPDATES = ("exchange", "add", "cas")
# A load waits for any store. So does an exchange, which puts the zero back.
SPINS = {"load": {"expected": 1}, "exchange": {"value": 0, "adds_last_read": False}, "cas": {}}
LEGAL_ORDERS = {"load": (RELAXED, ACQUIRE, SEQ_CST), "store": (RELAXED, RELEASE, SEQ_CST)}
FAILURE_ORDERS = {
    ACQUIRE: (RELAXED, ACQUIRE),
    ACQ_REL: (RELAXED, ACQUIRE),
    SEQ_CST: (RELAXED, ACQUIRE, SEQ_CST),
}


class Generator:
    def __init__(self, seed):
        self._rng = rng = random.Random(seed)
        self._stores = Counter()
        # The hard cases of seq_cst need several such events, which an even choice seldom gives.
        self._seq_cst_share = rng.choice([0, 0, 0.4, 0.7])
        self._fence_share = rng.choice([0, 0.3, 0.7])
        self._update_share = rng.choice([0, 0.15, 0.4])
        self._lock_share = rng.choice([0, 0, 0, 0, 0.8])
        self._spin_share = rng.choice([0, 0, 0, 0.4])

    def program(self):
        """An outline gives each step's kind and variable, and perhaps its order."""
        draw = self._rng.choice([self._random_outline, self._classic_outline, self._edge_outline])
        threads = [self._thread(outline) for outline in draw()]
        if len(threads) > 2 and self._happens(0.15):
            before, during, after = self._cut(threads[0])
            threads[0] = (*before, CREATE, *during, JOIN, *after)
            threads[-1] = (START, *threads[-1], END)
        return tuple(threads)

    def _happens(self, share):
        return self._rng.random() < share

    def _cut(self, code):
        """In three, and never inside a mutex section."""
        calls = [step.call for step in code if isinstance(step, Step)]
        if "lock" in calls:
            return self._rng.choice([(code, (), ()), ((), code, ())])
        first, second = sorted(self._rng.choices(range(len(code) + 1), k=2))
        return code[:first], code[first:second], code[second:]

    def _classic_outline(self):
        text = self._rng.choice(list(SHAPES.values()))
        return self._varied([[step._replace(order="") for step in code] for code in parse(text)])

    def _edge_outline(self):
        """It keeps most of its orders, so it stays near the edge of an axiom."""
        text, _, _ = self._rng.choice(list(VERDICTS.values()))
        self._fence_share /= 3
        return self._varied(
            [step._replace(order="") if self._happens(0.1) else step for step in code]
            for code in parse(text)
        )

    def _varied(self, threads):
        outline = list(threads)
        if self._happens(0.5):
            code = self._rng.choice(outline)
            code.insert(self._rng.randint(0, len(code)), self._plain(self._rng.choice(VARIABLES)))
        self._rng.shuffle(outline)
        return outline

    def _random_outline(self):
        rng = self._rng
        lengths = rng.choice(LENGTHS)
        variables = VARIABLES[: rng.choice([1, 2, 2, 2, 3] if sum(lengths) < 6 else [2, 2, 3])]
        outline = []
        for length in lengths:
            places = rng.sample(variables, len(variables)) + rng.choices(variables, k=length)
            outline.append([self._plain(place) for place in places[:length]])
        return outline

    def _plain(self, place):
        return Step(self._rng.choice(["load", "store"]), place, order="")

    def _order(self, kind):
        if self._happens(self._seq_cst_share):
            return SEQ_CST
        return self._rng.choice(ORDERS[1:] if kind == "fence" else LEGAL_ORDERS.get(kind, ORDERS))

    def _access(self, outline, *, has_read):
        rng, kind, place = self._rng, outline.kind, outline.place
        if kind == "fence":
            return outline._replace(order=outline.order or self._order(kind))
        kind = rng.choice(UPDATES) if self._happens(self._update_share) else kind
        self._stores[place] += kind != "load"
        step = Step(kind, place, outline.order or self._order(kind), self._stores[place])
        if kind != "load" and has_read and self._happens(0.2):
            step = step._replace(adds_last_read=True)
        if kind == "cas":
            failure_order = rng.choice(FAILURE_ORDERS.get(step.order, [RELAXED]))
            step = step._replace(expected=rng.choice([0, 0, 1, 2]), failure_order=failure_order)
        if kind == "load" and self._happens(self._spin_share / 2):
            return step._replace(or_else=Step(kind, rng.choice(VARIABLES[:2]), self._order(kind)))
        if kind in SPINS and self._happens(self._spin_share):
            step = step._replace(spins=True, **SPINS[kind])
        return step

    def _thread(self, outline):
        code, has_read = [], False
        for each in outline:
            if code and self._happens(self._fence_share):
                code.append(Step("fence", order=self._order("fence")))
            step = self._access(each, has_read=has_read)
            is_branch = has_read and self._happens(0.15)
            code.append(If(self._rng.choice([0, 1, 1]), (step,)) if is_branch else step)
            has_read |= step.reads
        if self._happens(self._lock_share):
            before, inside, after = self._cut(code)
            return (*before, *locked(self._rng.choice("mmmn"), *inside), *after)
        return tuple(code)


def generate(seed):
    return Generator(seed).program()
