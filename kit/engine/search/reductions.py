"""When a search goes below one execution for each order, and when it has to go back to that.

It can elide Python's locks (c/cpython/elision.c), or match states (c/fingerprint.c). Either starts
the search again, and matching makes each execution slower, so a small search does neither.
"""

from kit.engine.execute.execution import Execution, Model
from kit.engine.execute.executor import Executor
from kit.engine.protocol.exchange import MAX_MOVES, PYTHON_SITE, Ending, Feature, Sighting
from kit.engine.protocol.fields import ARGUMENT_SITE
from kit.engine.search.findings import Findings
from kit.engine.search.options import Options
from kit.engine.strategy.dpor import Plan
from kit.program.subject import Subject
from kit.trace.memory import Memory

# The share that is searched is guessed far too high, the more so the larger the search. So a small
# one marks a very large search. A middling one is left alone, as matching can cost more.
_EXECUTIONS_FIRST, _SMALL_SHARE, _LARGE = 400, 0.2, 30_000
_LARGE_IN_PYTHON = 4000  # whose executions take longer
_CROWD = 5  # threads, with the main one. Four at one lock have 24 orders
_UNMATCHABLE = Sighting.IRREDUCIBLE | Sighting.EVENT_LOOP
_KNOWN_FEATURES = Feature.STATES | Feature.REUSE | Feature.STRICT | Feature.GIL


class Reductions:
    def __init__(self, subject: Subject, model: Model, options: Options) -> None:
        large = _LARGE if subject.snippet else _LARGE_IN_PYTHON
        self._large = min(large, options.max_executions or large)
        self._can_elide, self._can_match = subject.snippet is None, True
        self._has_stale_accesses = (model.memory or subject.memory) is not Memory.SC
        self._most_stale_without = 0

    def elide(self, executor: Executor, findings: Findings) -> bool:
        """Tries it once. One execution refutes most programs, and leaves the search as it was."""
        model = executor.model
        if self._turn_to_elision(executor, findings):
            findings.executions += 1
            if needs_its_locks(executor.run_exactly(Plan(b"", b""), keeps_going=False)):
                executor.use(model)
        return executor.model != model

    def elide_at_once(self, executor: Executor, findings: Findings) -> bool:
        """After the first execution, when there is no search to lose."""
        return findings.thread_count >= _CROWD and self._turn_to_elision(executor, findings)

    def _turn_to_elision(self, executor: Executor, findings: Findings) -> bool:
        has_locks = self._can_elide and findings.sightings & Sighting.PLAIN_LOCK
        if not has_locks or executor.model.features or findings.failures:
            return False
        self._can_elide = False
        executor.use(executor.model.with_feature(Feature.ELISION))
        return True

    def begin(self, model: Model, executions: int, share: float) -> Model:
        """The model to go on with, after so many executions have searched that share."""
        is_large = share < _SMALL_SHARE or executions > self._large * share
        is_due = self._can_match and is_large and executions >= _EXECUTIONS_FIRST
        if not is_due or unreduced(model).features not in _KNOWN_FEATURES:
            return model
        self._most_stale_without = model.most_stale
        promoted = model.promoted - {PYTHON_SITE | ARGUMENT_SITE}  # see c/cpython/objects.c
        return unreduced(model)._replace(promoted=promoted).with_feature(Feature.STATES)

    def follow(self, model: Model, seen: Sighting) -> Model:
        """The model to go on with, after an execution."""
        if Feature.STATES not in model.features:
            return model
        if seen & _UNMATCHABLE or model.features not in _KNOWN_FEATURES:
            self._can_match = False
            return unreduced(model)._replace(most_stale=self._most_stale_without)
        # A state does not say whether a stale access would be worth trying, so all of them are.
        if seen & Sighting.WEAK_ORDER and self._has_stale_accesses:
            return model._replace(most_stale=MAX_MOVES)
        return model


def needs_its_locks(execution: Execution) -> bool:
    """Elision may only confirm a pass. Whatever else it meets is left to a search with locks."""
    model = execution.model
    return Feature.ELISION in model.features and bool(
        model.features != Feature.ELISION
        or execution.ending not in (Ending.FINISHED, Ending.REDUNDANT)
        or execution.fault
        or execution.sightings & (_UNMATCHABLE | Sighting.DOUBT)
        or any(site not in model.promoted for race in execution.races for site in race[:2])
    )


def tried_last(model: Model) -> Sighting:
    """What calls for a round with spurious wake-ups and chances."""
    is_matching = Feature.STATES in model.features
    return Sighting.CHANCE | (Sighting.WAKE_MATTERS if is_matching else Sighting.CONDITION_WAIT)


def unreduced(model: Model) -> Model:
    reductions = model.features & (Feature.STATES | Feature.ELISION)
    return model._replace(features=model.features ^ reductions)
