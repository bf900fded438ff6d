"""What can still be said of a search that has used up its budget."""

import math
from collections import Counter
from dataclasses import replace

from kit.engine.execute.executor import Executor
from kit.engine.narrate.journal import read_journal
from kit.engine.protocol.exchange import Choice, Event, Feature, Sighting
from kit.engine.search.bounded import BoundedSearcher
from kit.engine.search.budget import SHARE_FOR_BOUND
from kit.engine.search.findings import Findings
from kit.engine.search.options import Options
from kit.engine.search.searcher import Searcher
from kit.engine.search.sweep import all_rounds
from kit.engine.strategy.pct import Sample
from kit.trace.outcome import Extent
from kit.trace.source import Location

_SAMPLES = 4
_ASIDES = (Event.TURN, Event.UNBLOCK, Event.PYTHON)
_CHOICE_BYTES = 8 * len(Choice._fields)


def size_up(
    executor: Executor, unfinished: Findings, options: Options
) -> tuple[Findings, Extent | None]:
    """There is no extent if a schedule with few preemptions turns out to fail."""
    sampler = Searcher(executor, replace(options, keep_going=False))
    with executor.stopping_at(options.until):
        busiest = _busiest_line(sampler)
    findings, established = (
        (sampler.findings, None) if sampler.findings.failures else _widest_bound(executor, options)
    )
    if findings.has_failed(options):
        executions = unfinished.executions + findings.executions
        spent = replace(findings, executions=executions, samples=unfinished.samples)
        return replace(spent, is_complete=False), None
    size = unfinished.size and max(unfinished.size, 2 * unfinished.executions)
    seconds = (options.seconds or 0) * (1 - SHARE_FOR_BOUND)
    return unfinished, Extent(
        established,
        10 ** round(math.log10(size)) if size else None,
        size * seconds / unfinished.executions if size and seconds else None,
        busiest,
    )


def _widest_bound(executor: Executor, options: Options) -> tuple[Findings, int | None]:
    """The last search's findings, and the bound of the last one that passed."""
    left = options.max_executions and int(options.max_executions * SHARE_FOR_BOUND)
    established: int | None = None
    while True:
        most = 0 if established is None else established + 1
        executor.try_all_lengths()
        brief = replace(options, keep_going=False, seconds=None, max_executions=left)
        findings = all_rounds(searcher := BoundedSearcher(executor, brief, most))
        has_passed = findings.is_complete and not findings.has_failed(options)
        if not has_passed or _has_unprobed_spin(executor, findings):
            return findings, established
        established, left = most, left and left - findings.executions
        if not searcher.has_met_bound:
            return findings, established


def _has_unprobed_spin(executor: Executor, findings: Findings) -> bool:
    """Only the complete search tries an idle loop at all sorts of times: see c/clock/clock.c."""
    features = executor.model.features
    may_leap = Feature.CLOCK in features and Feature.PATIENCE not in features
    return bool(executor.built and may_leap and findings.sightings & Sighting.SPIN)


def _busiest_line(sampler: Searcher) -> Location | None:
    """Where the complete search would most often branch off from a few random runs."""
    executor, budget = sampler.executor, sampler.options.max_executions
    debug_info = executor.built.debug_info if executor.built else None
    lines: Counter[Location] = Counter()
    for seed in range(1, 1 + min(_SAMPLES, int(budget * SHARE_FOR_BOUND) if budget else _SAMPLES)):
        if sampler.is_over or sampler.options.is_overdue():
            break
        sample = executor.run_sample(Sample(seed, 0, 1))
        if not sampler.take(sample) or sample.reason:
            continue
        run = executor.run_loosely(sample.choices, keeps_journal=True, is_by_hand=True)
        places: list[Location | None] = []
        for entry in read_journal(run.journal, debug_info).entries:
            if entry.event is Event.MOVE:
                places.append(None)
            elif places and not places[-1] and entry.stack and entry.event not in _ASIDES:
                places[-1] = entry.stack[0]
        search = executor.new_search()
        search.next_plan()
        search.record(sample.record)
        while plan := search.next_plan():
            index = len(plan.prefix) // _CHOICE_BYTES - 1
            lines.update(filter(None, places[index : index + 1]))
    return max(lines, key=lines.__getitem__, default=None)
