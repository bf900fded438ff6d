"""Reads the turns of a schedule out of a journal."""

from dataclasses import replace

from kit.engine.narrate.journal import Entry
from kit.engine.protocol.exchange import Event
from kit.trace.schedule import Stop, Turn


def turns_in(entries: list[Entry], thread_ordinals: dict[int, tuple[str, int]]) -> list[Turn]:
    turns: list[Turn] = []
    choices: list[int] = []
    for entry in entries:
        if entry.event is Event.TURN:
            turns.append(Turn(*thread_ordinals[entry.thread]))
            choices = []
        elif entry.event is Event.PREEMPT:
            at = entry.stack[0] if entry.address else None
            stop = Stop(at.function if at else "", at.line if at else 0, entry.value)
            turns[-1] = replace(turns[-1], stop=stop)
        elif entry.event is Event.CHOICE:
            choices.append(entry.value)
            if entry.value:
                turns[-1] = replace(turns[-1], choices=tuple(choices))
    return turns
