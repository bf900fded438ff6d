"""Compare the outcomes that the search reaches with those that each memory model allows.

python -m tests.conformance.weak.agreement COUNT [FIRST_SEED]
"""

import sys
from collections import Counter

from kit.engine.search.conclusions import start
from kit.program.source.snippet import Snippet
from kit.program.subject import Subject
from kit.trace.memory import Memory
from tests.conformance.differential.comparison import compare_all
from tests.conformance.oracle.agreement import disagreement, shared_selector
from tests.conformance.oracle.oracle import Endings
from tests.conformance.weak.language import HANG
from tests.conformance.weak.models import MODELS
from tests.conformance.weak.programs import generate
from tests.conformance.weak.sources import batch_source, functions

BATCH = 100


def check_programs(programs, features=0):
    """Runs in a worker. Returns what went wrong by the program's key, and a tally."""
    snippet, selector = Snippet(batch_source(list(programs.values()))), shared_selector()
    wrong, tally = {}, Counter(programs=len(programs))
    for memory, outcomes_of in MODELS.items():
        executor = start(Subject(None, snippet, memory=Memory.named(memory)))
        model = executor.model.with_feature(features)
        for selector.value, (key, program) in enumerate(programs.items()):
            allowed = outcomes_of(program)
            expected = Endings(allowed - {HANG}, {"spin"} if HANG in allowed else set(), False)
            executor.use(model)
            if problem := disagreement(executor, expected):
                wrong[key] = f"{wrong.get(key, '')}\n  under {memory}, {problem}"
            tally[f"{memory} outcomes"] += len(allowed)
    return wrong, tally


def check_batch(seeds):
    return check_programs({seed: generate(seed) for seed in seeds})


if __name__ == "__main__":
    sys.exit(compare_all(check_batch, BATCH, lambda seed: functions(generate(seed))))
