"""From a program to an outcome: build, search, shrink, confirm and judge."""

from dataclasses import replace
from functools import partial
from typing import Literal

from kit.engine.c.build import build_instrumented, build_runtime
from kit.engine.c.unmodelled import unseen_code_in
from kit.engine.execute.execution import Execution
from kit.engine.execute.executor import Executor
from kit.engine.narrate import sentences
from kit.engine.narrate.narrate import Narration
from kit.engine.protocol.exchange import Ending, Feature, Sighting
from kit.engine.search.options import Options
from kit.engine.search.replaying import confirm, replay
from kit.engine.search.shrink import nearest_pass, shrink
from kit.engine.search.sweep import Findings, data_races, signature, sweep
from kit.program.subject import Subject
from kit.trace.outcome import ONE_CLEAN_RUN, Counterexample, Outcome
from kit.trace.schedule import Turn
from kit.trace.steps import Parting
from kit.trace.verdict import Verdict

_MOST_RACES = 10


def search_outcome(subject: Subject, options: Options) -> Outcome:
    executor = start(subject)
    if isinstance(executor, Outcome):
        return executor
    return judge(executor, sweep(executor, options), options)


def judge(executor: Executor, findings: Findings, options: Options) -> Outcome:
    assumptions = _assumptions(executor, findings.sightings, executor.model.features)
    fails_by_race = bool(findings.races) and not findings.failures and not options.allow_races
    witnesses = list(findings.failures.values())
    if fails_by_race:
        witnesses = [next(iter(findings.races.values()))]
    # If the program can end while the failing thread lags behind, that is a schedule that passes.
    can_end = bool(findings.sightings & Sighting.PROGRAM_END)
    may_end_first = findings.sightings & Sighting.UNJOINED_THREAD
    has_pass = findings.has_race_free_pass if fails_by_race else can_end
    may_pass = has_pass or not findings.is_complete
    found = (_counterexample(executor, witness, may_pass=may_pass) for witness in witnesses)
    by_message = {c.trace.failure.message: c for c in found if c and c.trace.failure}
    counterexamples = tuple(by_message.values())

    outcome = Outcome(
        Verdict.INCONCLUSIVE,
        f"Inconclusive: {findings.obstacle}.",
        findings.executions,
        findings.is_complete,
        assumptions,
        sentences.coverage(
            findings.thread_count,
            findings.executions,
            findings.samples,
            is_complete=findings.is_complete,
        ),
        races=_describe_races(executor, findings),
    )
    if counterexamples and (failure := counterexamples[0].trace.failure):
        failing: Literal["some", "every"] | None = None
        if has_pass or any(each.nearest_pass for each in counterexamples):
            failing = "some"
        elif findings.is_complete and not (fails_by_race and may_end_first):
            failing = "every"
        return replace(
            outcome,
            verdict=failure.verdict,
            summary=failure.message,
            failing=failing,
            counterexamples=counterexamples,
            advice=sentences.timeout_advice(counterexamples[0].trace, options.late_timeouts),
        )
    if witnesses:
        summary = "Inconclusive: an execution failed, but not when its schedule was replayed."
        return replace(outcome, summary=summary, complete=False)
    passing = findings.passing
    example = passing and confirm(executor, passing.model, passing.choices, allow_races=True)
    outcome = replace(outcome, example=example.trace if example else None)
    if not findings.is_complete:
        return replace(outcome, advice=sentences.FEWER_STEPS * findings.met_step_limit)
    return replace(outcome, verdict=Verdict.PASSED, summary="Passed: no schedule fails.")


def replay_outcome(subject: Subject, turns: list[Turn], options: Options) -> Outcome:
    executor = start(subject)
    if isinstance(executor, Outcome):
        return executor
    execution, narration = replay(executor, turns, allow_races=options.allow_races)
    trace = narration.trace
    outcome = Outcome(
        Verdict.INCONCLUSIVE,
        f"Inconclusive: the program {execution.reason}." if execution.reason else ONE_CLEAN_RUN,
        executions=1,
        complete=False,
        assumptions=_assumptions(executor, execution.sightings, execution.model.features),
        races=tuple(narration.races),
    )
    if not trace.failure:
        return replace(outcome, example=trace)
    return replace(
        outcome,
        verdict=trace.failure.verdict,
        summary=trace.failure.message,
        counterexamples=(Counterexample(trace),),
    )


def start(subject: Subject) -> Executor | Outcome:
    build_runtime()
    built = build_instrumented(subject.snippet) if subject.snippet else None
    if built and (code := unseen_code_in(built.debug_info.sources)):
        summary = f"Inconclusive: the model does not cover {code}."
        return Outcome(Verdict.INCONCLUSIVE, summary, executions=0, complete=False)
    return Executor(subject, built)


def _assumptions(executor: Executor, sightings: Sighting, features: Feature) -> tuple[str, ...]:
    return sentences.assumptions(
        sightings,
        features,
        has_python=executor.subject.python is not None,
        has_c=executor.built is not None,
        python_api=bool(executor.built and executor.built.uses_python_api),
    )


def _fails_like(witness: Execution, execution: Execution) -> bool:
    if witness.fault:
        return signature(execution) == signature(witness)
    return execution.ending is Ending.FINISHED and bool(data_races(execution))


def _counterexample(
    executor: Executor, witness: Execution, *, may_pass: bool
) -> Counterexample | None:
    prefix = shrink(executor, witness, partial(_fails_like, witness))
    failing = confirm(executor, witness.model, prefix, allow_races=bool(witness.fault))
    if not failing or not failing.trace.failure:
        return None

    def passes(execution: Execution) -> bool:
        return bool(witness.fault) or not data_races(execution)

    other = nearest_pass(executor, prefix, passes) if may_pass else None
    passing = confirm(executor, witness.model, other, allow_races=True) if other else None
    if not passing:
        return Counterexample(failing.trace)
    return Counterexample(failing.trace, passing.trace, _parting(failing, passing))


def _parting(failing: Narration, passing: Narration) -> Parting | None:
    for (ours, _, step), (theirs, thread, _) in zip(
        failing.landmarks, passing.landmarks, strict=False
    ):
        if ours != theirs:
            return Parting(min(step, len(failing.trace.steps) - 1), thread)
    return None


def _describe_races(executor: Executor, findings: Findings) -> tuple[str, ...]:
    witnesses = {(run.model, run.choices): None for run in findings.races.values()}
    narrations = (
        confirm(executor, *witness, allow_races=True) for witness in list(witnesses)[:_MOST_RACES]
    )
    found = (race for narration in narrations if narration for race in narration.races)
    return tuple(dict.fromkeys(found))
