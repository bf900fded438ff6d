"""Runs the search, and starts it again whenever the model has to grow."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from kit.explorer.execution import Execution, Model
from kit.explorer.executor import Executor
from kit.explorer.options import Options
from kit.explorer.sentences import count
from kit.runtime.exchange import Ending, Sighting
from kit.sandbox.child import report_progress
from kit.search.dpor import DivergedError, Dpor

_MOST_FAILURES = 4
_PROGRESS_SECONDS = 0.25
_DIFFERS = (
    "the program behaved differently when the same schedule ran again, so it depends on "
    "something that the model does not cover"
)


@dataclass
class Findings:
    executions: int = 0
    thread_count: int = 1
    sightings: Sighting = field(default_factory=lambda: Sighting(0))
    failures: dict[Hashable, Execution] = field(default_factory=dict)
    races: dict[frozenset[int], Execution] = field(default_factory=dict)  # a witness of each
    passing: Execution | None = None
    has_race_free_pass: bool = False
    is_complete: bool = False
    obstacle: str = ""  # why the search is not complete, unless it stopped at a failure


def signature(execution: Execution) -> Hashable:
    return execution.fault, execution.fault_site


def data_races(execution: Execution) -> list[frozenset[int]]:
    return [frozenset(race[:2]) for race in execution.races if race.is_data_race]


def sweep(executor: Executor, options: Options) -> Findings:
    findings = Findings()
    out_of_budget = _budget(options, findings)
    # Spurious wake-ups come last, so that a failure which needs none is found first.
    for allows_spurious_wake in (False, True):
        executor.allow_spurious_wake(allows_spurious_wake)
        while _search_needs_restart(executor, options, findings, out_of_budget):
            findings.races.clear()  # an access that now orders threads may have removed them
        if not findings.is_complete or not findings.sightings & Sighting.CONDITION_WAIT:
            break
    executor.allow_spurious_wake(True)
    if findings.is_complete and not findings.passing and not findings.failures:
        findings.is_complete, findings.obstacle = False, "no execution reached the program's end"
    return findings


def _budget(options: Options, findings: Findings) -> Callable[[], str]:
    started = last_report = time.monotonic()

    def out_of_budget() -> str:
        nonlocal last_report
        now = time.monotonic()
        if now - last_report > _PROGRESS_SECONDS:
            last_report = now
            report_progress(findings.executions)
        if options.max_executions is not None and findings.executions >= options.max_executions:
            return f"the search used up its budget of {count(options.max_executions, 'execution')}"
        if options.seconds is not None and now - started > options.seconds:
            return f"the search used up its budget of {options.seconds:g} s"
        return ""

    return out_of_budget


def _keep_failure(findings: Findings, execution: Execution) -> None:
    """A witness from a finer model can be shrunk further."""
    known = findings.failures.get(signature(execution))
    if known.model != execution.model if known else len(findings.failures) < _MOST_FAILURES:
        findings.failures[signature(execution)] = execution


def model_needed(execution: Execution) -> Model:
    promoted, features = execution.model
    if execution.ending is Ending.NEEDS_FEATURE:
        features |= execution.detail
    return Model(promoted.union(site for race in execution.races for site in race[:2]), features)


def _search_needs_restart(
    executor: Executor, options: Options, findings: Findings, out_of_budget: Callable[[], str]
) -> bool:
    search = Dpor()
    findings.is_complete = False
    while plan := search.next_plan():
        if obstacle := out_of_budget():
            findings.obstacle = obstacle
            return False
        execution = executor.run_exactly(plan, keeps_going=options.keep_going)
        findings.executions += 1
        findings.sightings |= execution.sightings
        findings.thread_count = max(findings.thread_count, execution.thread_count)
        if execution.fault:
            _keep_failure(findings, execution)
            if not options.keep_going:
                return False
        if (needed := model_needed(execution)) != executor.model:
            executor.use(needed)
            return True
        if execution.reason or execution.ending is Ending.MISFIT:
            findings.obstacle = f"the program {execution.reason}" if execution.reason else _DIFFERS
            return False
        if execution.ending is Ending.FINISHED:
            findings.passing = findings.passing or execution
            findings.has_race_free_pass |= not data_races(execution)
        if not execution.fault:
            for race in data_races(execution):
                findings.races.setdefault(race, execution)
        try:
            search.record(execution.moves, execution.unrun)
        except DivergedError:
            findings.obstacle = _DIFFERS
            return False
    findings.is_complete = True
    return False
