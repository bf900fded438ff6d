"""Compare a search that matches states with brute force, and with the axioms of weak memory.

python -m tests.conformance.oracle.matching COUNT [FIRST_SEED]
"""

import sys

from kit.engine.protocol.exchange import Feature
from tests.conformance.differential.comparison import compare_all
from tests.conformance.oracle import agreement
from tests.conformance.oracle.programs import generate_loops
from tests.conformance.weak import agreement as weak
from tests.conformance.weak.programs import generate as generate_weak

BATCH = 50


def check_loops(seeds):
    return agreement.check_programs(list(map(generate_loops, seeds)), Feature.STATES)


def check_weak(seeds):
    return weak.check_programs({seed: generate_weak(seed) for seed in seeds}, Feature.STATES)


if __name__ == "__main__":
    loops_differ = compare_all(check_loops, BATCH, generate_loops)
    sys.exit(compare_all(check_weak, BATCH, generate_weak) or loops_differ)
