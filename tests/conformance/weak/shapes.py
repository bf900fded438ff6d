"""The classic litmus tests, with each order and each fence."""

from collections import Counter
from itertools import product

from tests.conformance.weak.language import ACQ_REL, ACQUIRE, RELAXED, RELEASE, SEQ_CST, Step

KINDS = {"R": "load", "W": "store", "X": "exchange", "A": "add", "F": "fence"}
ORDER_NAMES = {"": RELAXED, "acq": ACQUIRE, "rel": RELEASE, "acq_rel": ACQ_REL, "sc": SEQ_CST}
SHAPES = {
    "SB": "Wx Ry | Wy Rx",
    "MP": "Wx Wy | Ry Rx",
    "LB": "Rx Wy | Ry Wx",
    "2+2W": "Wx Wy | Wy Wx",
    "R": "Wx Wy | Wy Rx",
    "S": "Wx Wy | Ry Wx",
    "CoRR": "Wx Wx | Rx Rx",
    "CoRW": "Wx | Rx Wx",
    "CoWR": "Wx | Wx Rx",
    "CoWW": "Wx Wx | Wx",
    "SB+rfi": "Wx Rx Ry | Wy Ry Rx",
    "SB+rmw": "Xx Ry | Xy Rx",
    "MP+own-store": "Wx Wy Wy | Ry Rx",
    "MP+own-rmw": "Wx Wy Ay | Ry Rx",
    "MP+rmw": "Wx Wy | Ay | Ry Rx",
    "MP+store": "Wx Wy | Wy | Ry Rx",
    "WRC": "Wx | Rx Wy | Ry Rx",
    "RWC": "Wx | Rx Ry | Wy Rx",
    "W+RWC": "Wx Wz | Rz Ry | Wy Rx",
    "ISA2": "Wx Wy | Ry Wz | Rz Rx",
    "Z6": "Wx Wy | Wy Wz | Rz Rx",
    "Z6.U": "Wx Wy | Ay Ry | Wy Rx",
    "IRIW": "Wx | Rx Ry | Ry Rx | Wy",
}
# The orders of a load, a store and a read-modify-write, and then the fence between accesses.
STYLES = {
    RELAXED: (RELAXED, RELAXED, RELAXED, None),
    ACQ_REL: (ACQUIRE, RELEASE, ACQ_REL, None),
    SEQ_CST: (SEQ_CST, SEQ_CST, SEQ_CST, None),
    **{
        f"{order} fence": (RELAXED, RELAXED, RELAXED, order)
        for order in (ACQUIRE, RELEASE, ACQ_REL, SEQ_CST)
    },
}


def parse(text):
    """A word is a kind, a variable and perhaps an order, as in `Wx.rel` or `F.sc`.

    The stores to a variable write 1, 2 and so on, from left to right. An add adds 10.
    """
    stores = Counter()

    def step(word):
        name, _, order = word.partition(".")
        kind, place = KINDS[name[0]], name[1:]
        stores[place] += kind in ("store", "exchange")
        return Step(kind, place, ORDER_NAMES[order], 10 if kind == "add" else stores[place])

    return tuple(tuple(map(step, thread.split())) for thread in text.split("|"))


def styled(code, style):
    load, store, update, fence = STYLES[style]
    steps = []
    for step in code:
        if fence and steps:
            steps.append(Step("fence", order=fence))
        steps.append(step._replace(order={"load": load, "store": store}.get(step.kind, update)))
    return tuple(steps)


def variants(shape):
    """By name. Each style is tried on all threads, and the likely ones are also mixed."""
    program = parse(SHAPES[shape])
    mixes = [(style,) * len(program) for style in STYLES]
    if len(program) == 2:
        mixes += product((ACQ_REL, SEQ_CST, "seq_cst fence"), repeat=2)
        mixes += [("release fence", "acquire fence"), ("release fence", ACQ_REL)]
        mixes += [(ACQ_REL, "acquire fence")]
    return {f"{shape}: {', '.join(mix)}": tuple(map(styled, program, mix)) for mix in mixes}
