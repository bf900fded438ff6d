"""From a program to an outcome: build, search, shrink, confirm and judge."""

import sys
import time
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Literal

from kit.base.platform import IS_FREE_THREADED
from kit.engine.c.build import build_instrumented, build_runtime
from kit.engine.c.unmodelled import unseen_code_in
from kit.engine.execute.execution import Execution
from kit.engine.execute.executor import Executor
from kit.engine.narrate.narration import Narration
from kit.engine.protocol.exchange import Ending, Feature, Sighting
from kit.engine.search.extent import size_up
from kit.engine.search.findings import Findings, data_races, signature
from kit.engine.search.options import Options
from kit.engine.search.replaying import confirm, confirm_run, replay
from kit.engine.search.shrink import nearest_pass, shrink
from kit.engine.search.sweep import sweep
from kit.engine.search.weak import explained
from kit.program.subject import Subject
from kit.trace.memory import Memory
from kit.trace.outcome import (
    Advice,
    Assumption,
    Counterexample,
    Coverage,
    Doubt,
    Extent,
    Obstacle,
    Outcome,
)
from kit.trace.schedule import Turn
from kit.trace.steps import Action, Manner, Parting, Race, Trace
from kit.trace.verdict import Verdict

_MOST_RACES = 10
_BUDGETS = (Obstacle.EXECUTIONS, Obstacle.SECONDS)
_SECONDS_TO_EXPLAIN = 3
_LACKS_GIL = IS_FREE_THREADED and getattr(sys.flags, "gil", None) != 1


def search_outcome(subject: Subject, options: Options) -> Outcome:
    executor = start(subject)
    if isinstance(executor, Outcome):
        return executor
    findings, extent, options = _search_within_budget(executor, options)
    model, outcome = executor.model, judge(executor, findings, options)
    if outcome.doubt and outcome.doubt.obstacle in _BUDGETS:
        return replace(outcome, extent=extent)
    is_lost = outcome.doubt and outcome.doubt.obstacle is Obstacle.NOT_REPLAYED
    if is_lost and findings.sightings & Sighting.HASHES and Feature.HASHES not in model.features:
        # A replay has other addresses, so the schedule has to say how each set was ordered.
        executor.use(model.with_feature(Feature.HASHES))
        return judge(executor, sweep(executor, options), options)
    may_be_mended = outcome.verdict is Verdict.DATA_RACE or (outcome.trace and outcome.trace.misses)
    if options.explains_weak_orders and may_be_mended and findings.sightings & Sighting.WEAK_ORDER:
        return explained(outcome, executor, model, options)
    return outcome


def _search_within_budget(
    executor: Executor, options: Options
) -> tuple[Findings, Extent | None, Options]:
    """With the options for what follows, which has a little longer to explain a failure."""
    until = None if options.seconds is None else time.monotonic() + options.seconds
    options = replace(options, until=until)
    findings, extent = sweep(executor, options), None
    doubt = findings.doubt
    is_unfinished = doubt and doubt.obstacle in _BUDGETS and not findings.has_failed(options)
    if (
        is_unfinished
        and options.explains_weak_orders
        and not _blind_spot(executor, findings, options)
    ):
        findings, extent = size_up(executor, findings, options)
    return findings, extent, replace(options, until=until and until + _SECONDS_TO_EXPLAIN)


def judge(executor: Executor, findings: Findings, options: Options) -> Outcome:
    has_signals = Feature.SIGNALS in executor.model.features
    coverage = Coverage(findings.thread_count, findings.samples, findings.is_complete, has_signals)
    assumptions = _assumptions(executor, findings.sightings, executor.model.features)
    fails_by_race = findings.has_raced(options) and not findings.failures
    witnesses = list(findings.failures.values())
    if fails_by_race:
        witnesses = [next(iter(findings.races.values()))]
    # If the program can end while the failing thread lags behind, that is a schedule that passes.
    can_end = bool(findings.sightings & Sighting.PROGRAM_END)
    may_end_first = findings.sightings & Sighting.UNJOINED_THREAD
    has_pass = findings.has_race_free_pass if fails_by_race else can_end
    may_pass = has_pass or not findings.is_complete
    # All of this comes first, since a run that is shown ends the process that rewinds itself.
    rehearsals = [_rehearsed(executor, each, options, may_pass=may_pass) for each in witnesses]
    found = (_counterexample(executor, *each) for each in rehearsals)
    counterexamples = tuple({_gist(each.trace): each for each in found if each}.values())
    outcome = Outcome(Verdict.INCONCLUSIVE, findings.executions, findings.is_complete)
    races = _races(executor, findings)
    outcome = replace(outcome, assumptions=assumptions, coverage=coverage, races=races)
    outcome = replace(outcome, atomic=executor.subject.atomic)
    if counterexamples and (failure := counterexamples[0].trace.failure):
        failing: Literal["some", "every"] | None = None
        if has_pass or any(each.nearest_pass for each in counterexamples):
            failing = "some"
        elif findings.is_complete and not (fails_by_race and may_end_first):
            failing = "every"
        advice = _timeout_advice(counterexamples[0].trace, options)
        outcome = replace(outcome, counterexamples=counterexamples, failing=failing)
        return replace(outcome, verdict=failure.verdict, advice=advice)
    if witnesses:
        return replace(outcome, doubt=Doubt(Obstacle.NOT_REPLAYED), complete=False)
    passing = findings.passing
    example = passing and confirm(executor, passing.model, passing.choices, allow_races=True)
    outcome = replace(outcome, example=example.trace if example else None)
    if not findings.is_complete:
        advice = Advice.FEWER_STEPS if findings.met_step_limit else None
        return replace(outcome, doubt=findings.doubt, advice=advice)
    if doubt := _blind_spot(executor, findings, options):
        return replace(outcome, doubt=doubt, complete=False)
    if example and example.trace.failure:
        return replace(outcome, doubt=Doubt(Obstacle.DIVERGED), complete=False, example=None)
    return replace(outcome, verdict=Verdict.PASSED)


def _blind_spot(executor: Executor, findings: Findings, options: Options) -> Doubt | None:
    if executor.built and (line := executor.built.debug_info.unchecked):
        return Doubt(Obstacle.UNCHECKED_LOCALS, line)
    is_held_up = findings.sightings & Sighting.DELAY and not options.late_timeouts
    if is_held_up and executor.built and (code := executor.built.unseen_times):
        return Doubt(Obstacle.UNSEEN_CODE, code)
    uses_gil = executor.subject.holds_gil or (executor.built and executor.built.uses_python_api)
    if _LACKS_GIL and uses_gil and findings.thread_count > 1:
        code = "C that counts on the GIL, in a Python that has none (PYTHON_GIL=1 turns it on)"
        return Doubt(Obstacle.UNSEEN_CODE, code)
    return None


def replay_outcome(subject: Subject, turns: list[Turn], options: Options) -> Outcome:
    executor = start(subject)
    if isinstance(executor, Outcome):
        return executor
    execution, narration = replay(executor, turns, allow_races=options.allow_races)
    doubt = Doubt(Obstacle.GAVE_UP, execution.reason) if execution.reason else None
    return replace(
        Outcome.of_one_run(narration.trace, doubt),
        assumptions=_assumptions(executor, execution.sightings, execution.model.features),
        races=tuple(narration.races),
        atomic=subject.atomic,
    )


def start(subject: Subject) -> Executor | Outcome:
    build_runtime()
    built = build_instrumented(subject.snippet) if subject.snippet else None
    if built and (code := unseen_code_in(built.debug_info.sources)):
        return Outcome(Verdict.INCONCLUSIVE, 0, False, Doubt(Obstacle.UNSEEN_CODE, code))
    return Executor(subject, built)


def _assumptions(executor: Executor, seen: Sighting, features: Feature) -> tuple[Assumption, ...]:
    """Only those that bear on this program."""
    python, c = executor.subject.python is not None, executor.built
    is_timed = seen & Sighting.TIMEOUT or features & (Feature.CLOCK | Feature.DELAYS)
    waits, weak_exchange = seen & Sighting.CONDITION_WAIT, seen & Sighting.WEAK_EXCHANGE
    applies = {
        Assumption.THIS_PROGRAM: True,
        Assumption.C11_MEMORY: c and executor.subject.memory is Memory.C11,
        Assumption.TSO_MEMORY: c and executor.subject.memory is Memory.TSO,
        Assumption.SC_MEMORY: c and executor.subject.memory is Memory.SC,
        Assumption.ALLOCATION: c,
        Assumption.ATOMIC_CALLS: python,
        Assumption.PYTHON_API: c and c.uses_python_api,
        Assumption.STANDARD_WAITS: c and c.has_standard_waits,
        Assumption.ONE_SPURIOUS_WAKE: waits and not weak_exchange,
        Assumption.ONE_SPURIOUS_EVENT: weak_exchange,
        Assumption.SEEDED_RANDOM: seen & Sighting.RANDOM,
        Assumption.UNIQUE_TOKENS: seen & Sighting.TOKEN,
        Assumption.PROCESSOR_COUNT: seen & Sighting.PROCESSOR_COUNT,
        Assumption.LATE_TIMEOUTS: features & Feature.LATE_TIMEOUTS,
        Assumption.VIRTUAL_TIME: is_timed and not features & Feature.LATE_TIMEOUTS,
        Assumption.EVENT_LOOP: seen & Sighting.EVENT_LOOP,
        Assumption.FAIRNESS: seen & Sighting.SPIN,
        Assumption.ONE_SHORT_TRANSFER: seen & Sighting.CUT,
        Assumption.SIGNALS: features & Feature.SIGNALS,
        Assumption.PYTHON_HANDLERS: features & Feature.HANDLERS,
    }
    return tuple(each for each in Assumption if applies[each])


def _timeout_advice(failing: Trace, options: Options) -> Advice | None:
    is_livelock = failing.failure and failing.failure.verdict is Verdict.LIVELOCK
    if not options.late_timeouts and any(step.does(Action.DELAY) for step in failing.steps):
        return Advice.SLOW_THREAD
    effects = (effect for step in failing.steps for effect in step.effects)
    if any(effect.manner is Manner.HELD_UP for effect in effects):
        return Advice.SLOW_LOOP
    done = {effect.action for step in failing.steps for effect in step.effects}
    is_killed_by_timer = {Action.SET_TIMER, Action.INTERRUPT} <= done and Action.HANDLE not in done
    if is_livelock or not (Action.TIME_OUT in done or is_killed_by_timer):
        return None
    return Advice.LATE_TIMEOUT if options.late_timeouts else Advice.EARLY_TIMEOUT


def _gist(trace: Trace) -> Hashable:
    """Failures that agree in this are one to a reader, whatever led to them."""
    failure = trace.failure
    return failure and (failure.verdict, failure.thread, failure.stack[:1], failure.how)


def _fails_like(witness: Execution, execution: Execution) -> bool:
    if witness.fault:
        return signature(execution) == signature(witness)
    return execution.ending is Ending.FINISHED and bool(data_races(execution))


def _rehearsed(
    executor: Executor, witness: Execution, options: Options, *, may_pass: bool
) -> tuple[Execution, Execution | None]:
    """The simplest run that fails in this way, and the nearest one that passes."""

    def passes(execution: Execution) -> bool:
        return bool(witness.fault) or not data_races(execution)

    prefix = shrink(executor, witness, partial(_fails_like, witness), options)
    other = nearest_pass(executor, prefix, passes, options) if may_pass else None
    run = partial(executor.run_loosely, keeps_journal=True)
    return run(prefix), run(other) if other else None


def _counterexample(
    executor: Executor, bad: Execution, good: Execution | None
) -> Counterexample | None:
    failing = confirm_run(executor, bad, allow_races=bool(bad.fault))
    if not failing or not failing.trace.failure:
        return None
    passing = confirm_run(executor, good, allow_races=True) if good else None
    if not passing:
        return Counterexample(failing.trace)
    return Counterexample(failing.trace, passing.trace, _parting(failing, passing))


def _parting(failing: Narration, passing: Narration) -> Parting | None:
    for (ours, _, step), (theirs, thread, _) in zip(failing.deeds, passing.deeds, strict=False):
        if ours != theirs:
            return Parting(min(step, len(failing.trace.steps) - 1), thread)
    return None


def _races(executor: Executor, findings: Findings) -> tuple[Race, ...]:
    witnesses = {(run.model, run.choices): None for run in findings.races.values()}
    narrations = (
        confirm(executor, *witness, allow_races=True) for witness in list(witnesses)[:_MOST_RACES]
    )
    found = (race for narration in narrations if narration for race in narration.races)
    return tuple(dict.fromkeys(found))
