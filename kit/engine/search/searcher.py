"""One round of a search: every schedule under one model, with random ones in between."""

from kit.engine.execute.execution import Execution, Model
from kit.engine.execute.executor import Executor
from kit.engine.protocol.exchange import MAX_MOVES, Ending, Feature, Sighting
from kit.engine.search.budget import Budget
from kit.engine.search.findings import Findings, data_races, is_livelock, keep_failure, signature
from kit.engine.search.options import Options
from kit.engine.search.reductions import Reductions, needs_its_locks, unreduced
from kit.engine.strategy.dpor import DivergedError
from kit.engine.strategy.pct import Pct
from kit.trace.outcome import Doubt, Obstacle

_STEPS_PER_GUESS, _LEAST_SHARE = 16, 1e-100
# A program that is meant to run for ever is a livelock at once, which would hide its real bug.
_EXECUTIONS_AFTER_LIVELOCK = 200
_EXECUTIONS_BEFORE_A_PAIR = 64
_SAMPLES_AFTER_STEP_LIMIT, _SHARE_AFTER_STEP_LIMIT = 1000, 0.15


def _is_guess(execution: Execution) -> bool:
    """It failed in a way that only a more exact model can confirm."""
    return bool(execution.fault and execution.sightings & Sighting.SHORT_POOL)


def model_needed(execution: Execution) -> Model:
    model = execution.model
    if execution.ending is Ending.NEEDS_FEATURE:
        model = model.with_feature(execution.detail)
    elif _is_guess(execution):
        model = model.with_feature(Feature.IDLE_COUNT)
    raced = (site for race in execution.races for site in race[:2])
    return model._replace(promoted=model.promoted.union(raced))


class Searcher:
    def __init__(self, executor: Executor, options: Options) -> None:
        self.executor, self.options, self.findings = executor, options, Findings()
        self.is_over = False
        self.races_before_restart: dict[frozenset[int], Execution] = {}
        self.doubtful: Execution | None = None
        self._budget, self._pct = Budget(options, self.findings), Pct()
        self._reductions = Reductions(executor.subject, executor.model, options)
        self._left_after_livelock = _EXECUTIONS_AFTER_LIVELOCK

    def search(self) -> None:
        """To the end, or until the model grows."""
        executor, search, has_begun = self.executor, self.executor.new_search(), False
        model, libraries = executor.model, executor.library_count
        searched = None if Feature.STATES in model.features else 1.0
        first = self.findings.executions - self.findings.samples
        while plan := search.next_plan():
            while self._budget.is_time_to_sample(searched) and self._sample():
                pass
            if executor.model != model or not self._may_go_on():
                return
            execution = executor.run_exactly(plan, keeps_going=self.options.keep_going)
            if executor.library_count != libraries and has_begun:
                return
            libraries, has_begun = executor.library_count, True
            if not self.take(execution):
                return
            if execution.reason:
                self._give_up_for(execution)
                if execution.move_count >= MAX_MOVES:
                    self.findings.met_step_limit = True
                    self._sample_for_a_while()
                return
            try:
                if execution.ending is Ending.MISFIT:
                    raise DivergedError
                search.record(execution.record)
            except DivergedError:
                self._give_up(Doubt(Obstacle.DIVERGED))
                return
            runs = self.findings.executions - self.findings.samples - first
            if runs == 1 and self._reductions.elide_at_once(executor, self.findings):
                return
            if runs % _STEPS_PER_GUESS == 0 and searched is not None:
                searched = search.share_searched()
                self.findings.size = runs / max(searched, _LEAST_SHARE)
                if not self._reductions.elide(executor, self.findings):
                    executor.use(self._reductions.begin(model, runs, searched))
                if runs >= _EXECUTIONS_BEFORE_A_PAIR and self._has_only_a_pair_left():
                    executor.use(executor.model.with_feature(Feature.HASHES))
                if executor.model != model:
                    self.findings.size = None
                    return
        self.findings.is_complete = True

    def _has_only_a_pair_left(self) -> bool:
        """The round for set orders repeats this one. With one pair it is only twice as large."""
        findings, features = self.findings, self.executor.model.features
        is_clean = not (findings.failures or findings.races or self.doubtful)
        hashes = findings.sightings & (Sighting.HASHES | Sighting.MANY_HASHES)
        is_simple = findings.thread_count == 1 and not features & (Feature.DELAYS | Feature.STATES)
        return is_clean and is_simple and hashes == Sighting.HASHES

    def _sample(self) -> bool:
        """Runs one random schedule. Returns whether the search can go on as it was."""
        if not self._may_go_on():
            return False
        spurious = self.executor.allow_spurious_wake(self._pct.drawn % 5 == 4)
        model = self.executor.model
        if self.findings.sightings & Sighting.OLD_STORE and self._pct.drawn % 3 == 2:
            self.executor.use(model._replace(most_stale=MAX_MOVES))  # their turn may never come
        execution = self.executor.run_sample(self._pct.next_sample())
        self.executor.use(model)
        self.executor.allow_spurious_wake(spurious)
        self._pct.record(execution.move_count)
        self.findings.samples += 1
        return self.take(execution)

    def _sample_for_a_while(self) -> None:
        """A program that runs on and on cannot pass, but may fail early in another schedule."""
        if not self.options.seconds:
            return
        self.is_over = False
        until = self._budget.share_used() + _SHARE_AFTER_STEP_LIMIT
        doubt = self.findings.doubt
        for _ in range(_SAMPLES_AFTER_STEP_LIMIT):
            if not self.is_over and self._budget.share_used() < until:
                self._sample()
        self._give_up(doubt)

    def _may_go_on(self) -> bool:
        if not self.is_over and (doubt := self._budget.used_up()):
            self._give_up(doubt)
        return not self.is_over

    def _give_up(self, doubt: Doubt | None) -> None:
        self.findings.doubt, self.is_over = doubt, True

    def _give_up_for(self, unfinished: Execution) -> None:
        if self._may_go_on() or not self.options.is_overdue():
            self._give_up(Doubt(Obstacle.GAVE_UP, unfinished.reason))

    def _looks_on(self, execution: Execution) -> bool:
        if execution.fault and not is_livelock(execution):
            self.findings.failures = {signature(execution): execution}
            return False
        self._left_after_livelock -= 1
        return self._left_after_livelock > 0

    def take(self, execution: Execution) -> bool:
        """Notes what it showed. Returns whether the search can go on as it was."""
        findings = self.findings
        findings.executions += 1
        if needs_its_locks(execution):
            self.executor.use(unreduced(self.executor.model))
            return False
        findings.sightings |= execution.sightings
        threads = execution.thread_count - execution.courier_count
        findings.thread_count = max(findings.thread_count, threads)
        if execution.sightings & Sighting.DOUBT:
            self.doubtful = self.doubtful or execution
        if execution.fault and not _is_guess(execution):
            keep_failure(findings, execution)
        if findings.failures and not self.options.keep_going and not self._looks_on(execution):
            self.is_over = True
            return False
        needed = model_needed(execution)._replace(most_stale=self.executor.model.most_stale)
        needed = self._reductions.follow(needed, execution.sightings)
        if needed != self.executor.model:
            self.executor.use(needed)
            if execution.ending is Ending.FINISHED and all(r.is_data_race for r in execution.races):
                # No Python flag ordered these, so they stand even if no later execution ends.
                self.races_before_restart |= dict.fromkeys(data_races(execution), execution)
            findings.races.clear()  # an access that now orders threads may have removed them
            return False
        if execution.ending is Ending.FINISHED:
            findings.passing = findings.passing or execution
            findings.has_race_free_pass |= not data_races(execution)
        if execution.ending in (Ending.FINISHED, Ending.REDUNDANT):
            for race in data_races(execution):
                findings.races.setdefault(race, execution)
        return True
