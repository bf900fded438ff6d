"""Runs the search, and starts it again whenever the model has to grow."""

from dataclasses import replace

from kit.engine.execute.execution import Execution, Model
from kit.engine.execute.executor import Executor
from kit.engine.protocol.exchange import MAX_MOVES, Ending, Feature, Sighting
from kit.engine.search.budget import Budget
from kit.engine.search.findings import Findings, data_races, is_livelock, keep_failure, signature
from kit.engine.search.matching import Matching, without_matching
from kit.engine.search.options import Options
from kit.engine.strategy.dpor import DivergedError
from kit.engine.strategy.pct import Pct
from kit.trace.memory import Memory
from kit.trace.outcome import Doubt, Obstacle

_STEPS_PER_GUESS = 16
_TRIED_LAST = Sighting.CONDITION_WAIT | Sighting.CHANCE
# A program that is meant to run for ever is a livelock at once, which would hide its real bug.
_EXECUTIONS_AFTER_LIVELOCK = 200
_FEWER_STALE_TRIES, _PLAINER_BUDGET = 3, 1000
_SAMPLES_AFTER_STEP_LIMIT, _SHARE_AFTER_STEP_LIMIT = 1000, 0.15


def _cause_of_doubt(executor: Executor, doubtful: Execution) -> str:
    model = executor.model
    executor.use(doubtful.model.with_feature(Feature.STRICT))
    reason = executor.run_loosely(doubtful.choices).reason
    executor.use(model)
    return reason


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


def sweep(executor: Executor, options: Options, *, seeks_plainest: bool = True) -> Findings:
    if options.late_timeouts:
        executor.use(executor.model.with_feature(Feature.LATE_TIMEOUTS))
    findings = _Sweep(executor, options).run()
    if seeks_plainest:
        _seek_plainest(executor, options, findings)
    return findings


def _seek_plainest(executor: Executor, options: Options, findings: Findings) -> None:
    """Puts first a failure with the fewest stale accesses, and of those one that x86 can make."""
    model, first = executor.model, next(iter(findings.failures.values()), None)
    brief = replace(options, keep_going=False, seconds=None, max_executions=_PLAINER_BUDGET)

    def finds_one(most_stale: int, memory: Memory | None) -> bool:
        executor.use(model._replace(most_stale=most_stale, memory=memory))
        plainer = _Sweep(executor, brief).run().failures
        if plainer:
            others = findings.failures if options.keep_going else {}
            findings.failures = plainer | {key: others[key] for key in others if key not in plainer}
        executor.use(model)
        return bool(plainer)

    if first and first.stale_count:
        fewer = range(1, min(first.stale_count, _FEWER_STALE_TRIES + 1))
        fewest = next((most for most in fewer if finds_one(most, None)), first.stale_count)
        if executor.subject.memory is Memory.C11 and not options.keep_going:
            finds_one(fewest, Memory.TSO)


class _Sweep:
    def __init__(self, executor: Executor, options: Options) -> None:
        self._executor, self._options = executor, options
        self._findings, self._budget, self._pct = Findings(), Budget(options), Pct()
        self._is_over = self._must_restart = False
        self._matching = Matching(executor.subject, executor.model, options)
        self._races_before_restart: dict[frozenset[int], Execution] = {}
        self._doubtful: Execution | None = None
        self._left_after_livelock = _EXECUTIONS_AFTER_LIVELOCK

    def run(self) -> Findings:
        findings = self._findings
        self._search_all()
        searched = 0
        while findings.is_complete and searched < findings.executions:  # each may call for another
            searched = findings.executions
            if findings.sightings & Sighting.OVERRUN:
                self._search_again_with(Feature.PUNCTUALITY)  # see c/core/timeouts.c
            self._search_with_other_inputs()
            self._search_with_stale_accesses()
            self._search_with_reused_addresses()
        self._executor.use(without_matching(self._executor.model))
        if findings.is_complete and not findings.passing and not findings.failures:
            findings.is_complete = False
            findings.doubt = Doubt(Obstacle.NO_END)
        has_failed = findings.failures or (findings.races and not self._options.allow_races)
        if findings.is_complete and self._doubtful and not has_failed:
            findings.is_complete = False
            findings.doubt = Doubt(
                Obstacle.GAVE_UP, _cause_of_doubt(self._executor, self._doubtful)
            )
        if not findings.is_complete and not findings.failures:
            findings.races = findings.races or self._races_before_restart
        failures = sorted(findings.failures.items(), key=lambda item: is_livelock(item[1]))
        findings.failures = dict(failures if self._options.keep_going else failures[:1])
        return findings

    def _search_all(self) -> None:
        """Spurious wake-ups and chances come last, so a failure that needs none is found first."""
        findings = self._findings
        for allows_spurious_wake in (False, True):
            self._executor.allow_spurious_wake(allows_spurious_wake)
            findings.is_complete = False
            while not self._is_over and not findings.is_complete:
                self._search()
            if self._is_over or not findings.sightings & _TRIED_LAST:
                break
        self._executor.allow_spurious_wake(True)

    def _search_with_stale_accesses(self) -> None:
        """A failure that needs none comes first, even if it is only a data race."""
        findings, model = self._findings, self._executor.model
        has_raced = findings.races and not self._options.allow_races
        is_due = findings.is_complete and findings.sightings & Sighting.OLD_STORE
        if is_due and not model.most_stale and not has_raced:
            self._widen(model._replace(most_stale=MAX_MOVES))
            self._search_all()

    def _search_with_other_inputs(self) -> None:
        """The lengths of delay, and the hashes, that the program can tell apart."""
        findings = self._findings
        # A witness has to keep its meaning, and other lengths would give its choices another.
        while findings.is_complete and not (findings.failures or self._doubtful):
            has_hashes = Feature.HASHES in self._executor.model.features
            if findings.races and not self._options.allow_races:
                return
            if self._executor.take_up_lengths():
                findings.is_complete = False
                self._search_again_with(Feature.DELAYS)
            elif findings.sightings & Sighting.HASHES and not has_hashes:
                self._search_again_with(Feature.HASHES)
            else:
                return

    def _search_with_reused_addresses(self) -> None:
        """This comes last, since it would hide a use after a free. See c/memory/reuse.c."""
        findings = self._findings
        has_failed = findings.failures or (findings.races and not self._options.allow_races)
        if findings.is_complete and findings.sightings & Sighting.OLD_ADDRESS and not has_failed:
            self._search_again_with(Feature.REUSE)

    def _widen(self, model: Model) -> None:
        self._executor.use(model)
        self._findings.is_complete = False
        if not (self._findings.failures or self._doubtful):  # or their choices would change meaning
            self._executor.try_all_lengths()

    def _search_again_with(self, feature: Feature) -> None:
        if feature not in self._executor.model.features:
            self._widen(self._executor.model.with_feature(feature))
        while not self._is_over and not self._findings.is_complete:
            self._search()

    def _search(self) -> None:
        """To the end, or until the model grows."""
        executor, search, has_begun = self._executor, self._executor.new_search(), False
        model, libraries = executor.model, executor.library_count
        searched = None if Feature.STATES in model.features else 1.0
        first, self._must_restart = self._findings.executions - self._findings.samples, False
        while plan := search.next_plan():
            while self._budget.is_time_to_sample(searched) and self._sample():
                pass
            if executor.model != model or self._must_restart or not self._may_go_on():
                return
            execution = executor.run_exactly(plan, keeps_going=self._options.keep_going)
            if executor.library_count != libraries and has_begun:
                return
            libraries, has_begun = executor.library_count, True
            if not self._take(execution):
                return
            if execution.reason:
                self._give_up(Doubt(Obstacle.GAVE_UP, execution.reason))
                if execution.move_count >= MAX_MOVES:
                    self._findings.met_step_limit = True
                    self._sample_for_a_while()
                return
            try:
                if execution.ending is Ending.MISFIT:
                    raise DivergedError
                search.record(execution.record)
            except DivergedError:
                self._give_up(Doubt(Obstacle.DIVERGED))
                return
            runs = self._findings.executions - self._findings.samples - first
            if runs % _STEPS_PER_GUESS == 0 and searched is not None:
                searched = search.share_searched()
                if (matching := self._matching.begin(model, runs, searched)) != model:
                    executor.use(matching)
                    return
        self._findings.is_complete = True

    def _sample(self) -> bool:
        """Runs one random schedule. Returns whether the search can go on as it was."""
        if not self._may_go_on():
            return False
        spurious = self._executor.allow_spurious_wake(self._pct.drawn % 5 == 4)
        model = self._executor.model
        if self._findings.sightings & Sighting.OLD_STORE and self._pct.drawn % 3 == 2:
            self._executor.use(model._replace(most_stale=MAX_MOVES))  # their turn may never come
        execution = self._executor.run_sample(self._pct.next_sample())
        self._executor.use(model)
        self._executor.allow_spurious_wake(spurious)
        self._pct.record(execution.move_count)
        self._findings.samples += 1
        return self._take(execution)

    def _sample_for_a_while(self) -> None:
        """A program that runs on and on cannot pass, but may fail early in another schedule."""
        if not self._options.seconds:
            return
        self._is_over = False
        until = self._budget.share_used() + _SHARE_AFTER_STEP_LIMIT
        doubt = self._findings.doubt
        for _ in range(_SAMPLES_AFTER_STEP_LIMIT):
            if not self._is_over and self._budget.share_used() < until:
                self._sample()
        self._give_up(doubt)

    def _may_go_on(self) -> bool:
        if not self._is_over and (doubt := self._budget.used_up(self._findings.executions)):
            self._give_up(doubt)
        return not self._is_over

    def _give_up(self, doubt: Doubt | None) -> None:
        self._findings.doubt, self._is_over = doubt, True

    def _looks_on(self, execution: Execution) -> bool:
        if execution.fault and not is_livelock(execution):
            self._findings.failures = {signature(execution): execution}
            return False
        self._left_after_livelock -= 1
        return self._left_after_livelock > 0

    def _take(self, execution: Execution) -> bool:
        """Notes what it showed. Returns whether the search can go on as it was."""
        findings = self._findings
        findings.executions += 1
        findings.sightings |= execution.sightings
        findings.thread_count = max(findings.thread_count, execution.thread_count)
        if execution.sightings & Sighting.DOUBT:
            self._doubtful = self._doubtful or execution
        if execution.fault and not _is_guess(execution):
            keep_failure(findings, execution)
        if findings.failures and not self._options.keep_going and not self._looks_on(execution):
            self._is_over = True
            return False
        needed = model_needed(execution)._replace(most_stale=self._executor.model.most_stale)
        needed = self._matching.follow(needed, execution.sightings)
        if needed != self._executor.model:
            self._executor.use(needed)
            if execution.ending is Ending.FINISHED and all(r.is_data_race for r in execution.races):
                # No Python flag ordered these, so they stand even if no later execution ends.
                self._races_before_restart |= dict.fromkeys(data_races(execution), execution)
            findings.races.clear()  # an access that now orders threads may have removed them
            return False
        if execution.ending is Ending.FINISHED:
            findings.passing = findings.passing or execution
            findings.has_race_free_pass |= not data_races(execution)
        if execution.ending in (Ending.FINISHED, Ending.REDUNDANT):
            for race in data_races(execution):
                findings.races.setdefault(race, execution)
        self._must_restart = bool(execution.sightings & Sighting.NEW_RIVAL)
        return not self._must_restart
