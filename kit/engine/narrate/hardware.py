"""Folds what happens inside a hardware stand-in into the one call that it stands for."""

from collections import defaultdict
from dataclasses import replace

from kit.engine.narrate.journal import Entry
from kit.engine.protocol.exchange import Event
from kit.trace.source import Stack


class HardwareCalls:
    def __init__(self, entries: list[Entry]) -> None:
        self.inner: set[int] = set()  # the journal offsets of the accesses inside calls
        self.changing: set[int] = set()  # and of the calls that wrote more than their own frames
        self.readers: defaultdict[int, dict[int, str]] = defaultdict(dict)  # by thread and address
        self.from_outside: set[int] = set()  # and of those that the scenario made itself
        entered: dict[int, Stack] = {}
        call, locals_seen = None, set()
        for entry in entries:
            if entry.event is Event.LOCAL:
                locals_seen.add(entry.address)
            elif entry.event is Event.ENTER:
                entered[entry.thread] = entry.stack
            elif entry.event is Event.HARDWARE:
                call = entry
                if entered.pop(entry.thread, None) == entry.stack:
                    self.from_outside.add(entry.offset)
            elif entry.event in (Event.READ, Event.WRITE) and call and _is_inside(entry, call):
                self.inner.add(entry.offset)
                if entry.event is Event.READ:
                    self.readers[entry.thread][entry.address] = call.stack[0].function
                elif entry.address not in locals_seen:
                    self.changing.add(call.offset)


def at_caller(call: Entry) -> Entry:
    return replace(call, stack=call.stack[1:] or call.stack)


def _is_inside(access: Entry, call: Entry) -> bool:
    in_its_file = bool(access.stack and call.stack) and access.stack[0].file == call.stack[0].file
    return access.thread == call.thread and in_its_file
