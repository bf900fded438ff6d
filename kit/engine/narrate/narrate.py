"""Turns the journal of an execution into a trace."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import takewhile

from kit.engine.execute.execution import Execution
from kit.engine.narrate.journal import Entry, read_journal
from kit.engine.narrate.names import Names
from kit.engine.narrate.narrator import Narrator
from kit.engine.narrate.turns import turns_in
from kit.engine.protocol.exchange import Event
from kit.program.debuginfo.debug_info import DebugInfo
from kit.trace.schedule import Turn, format_schedule
from kit.trace.source import Stack
from kit.trace.steps import Effect, Trace


@dataclass(frozen=True)
class Narration:
    trace: Trace
    turns: list[Turn]
    races: list[str]
    landmarks: list[tuple[Hashable, str, int]]  # each thing done, by whom, and the steps before it
    standings: list[Entry]  # where a run by hand has paused, and the trace with it
    last_move: list[tuple[Effect, Stack]]
    names: dict[int, str]


def narrate(execution: Execution, debug_info: DebugInfo | None, *, allow_races: bool) -> Narration:
    journal = read_journal(execution.journal, debug_info)
    narrator = Narrator(journal.entries, Names(journal.entries, debug_info, execution.library_base))
    standings = [entry for entry in journal.entries if entry.event is Event.STANDING]
    past = list(takewhile(lambda entry: entry.event is not Event.STANDING, journal.entries))
    turns = turns_in(past, narrator.names.thread_ordinals)
    for entry in past:
        narrator.take(entry)
    if standings:
        failure = narrator.pause(standings, allow_races=allow_races)
    else:
        failure = narrator.finish(execution.fault, allow_races=allow_races)
    threads = narrator.names.threads
    if standings:
        threads = {thread: name for thread, name in threads.items() if thread in narrator.started}
    used = {at.file for entry in journal.entries for at in entry.stack}
    sources = [*(debug_info.sources if debug_info else ()), *journal.python_sources]
    trace = Trace(
        tuple(threads.values()),
        tuple(narrator.steps),
        tuple(source for source in sources if source.name in used),
        format_schedule(turns),
        failure,
        execution.output,
    )
    races = [race.message for _, race in narrator.races.values()]
    return Narration(
        trace, turns, races, narrator.landmarks, standings, narrator.last_move, threads
    )
