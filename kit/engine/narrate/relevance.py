"""Which of an execution's many accesses belong in its trace, and which led to its failure."""

import re
from collections import defaultdict
from collections.abc import Hashable
from itertools import chain
from typing import NamedTuple

from kit.engine.narrate.journal import Entry
from kit.engine.protocol.exchange import Event

_ANY_READER = -1


def cells_of(entry: Entry) -> list[Hashable]:
    """What an access covers. Other entries cover nothing."""
    if entry.event in (Event.READ, Event.WRITE):
        return list(range(entry.address, entry.address + min(entry.value, 256)))
    return [entry.note[2:4]] if entry.note[0] == "access" else []


def is_write(entry: Entry) -> bool:
    return entry.event is Event.WRITE or (entry.note[0] == "access" and entry.note[1])


class Relevance:
    def __init__(self, entries: list[Entry]) -> None:
        self._users: defaultdict[Hashable, set[int]] = defaultdict(set)
        self._changing: set[Hashable] = set()  # written once there is more than one thread
        has_threads = not any(entry.event is Event.SPAWN for entry in entries)
        for entry in entries:
            has_threads |= entry.event is Event.SPAWN
            for cell in cells_of(entry):
                self._users[cell].add(entry.thread)
                if has_threads and is_write(entry):
                    self._changing.add(cell)
        self._share_items([entry for entry in entries if entry.note[0] == "access"])

    def _share_items(self, accesses: list[Entry]) -> None:
        """Whoever reads a shared container, to compare or print it, sees inside its items too."""
        shared = tuple({f"{entry.note[4]}[" for entry in accesses if self.is_shared(entry)})
        for entry in accesses:
            if is_write(entry) and entry.note[4].startswith(shared):
                self._users[cells_of(entry)[0]].add(_ANY_READER)

    def is_shared(self, entry: Entry) -> bool:
        return any(len(self._users[cell]) > 1 for cell in cells_of(entry))

    def changes(self, entry: Entry) -> bool:
        return not self._changing.isdisjoint(cells_of(entry))


class _Write(NamedTuple):
    step: int
    name: str
    thread: int


class Causes:
    """Follows which writes each thread has read."""

    def __init__(self) -> None:
        self._last_write: dict[Hashable, _Write] = {}
        self._news: defaultdict[int, list[set[_Write]]] = defaultdict(list)  # a set for each read

    def note(self, entry: Entry, name: str, step: int) -> None:
        cells = cells_of(entry)
        if is_write(entry):
            self._last_write.update(dict.fromkeys(cells, _Write(step, name, entry.thread)))
            return
        seen = {self._last_write[cell] for cell in cells if cell in self._last_write}
        self._news[entry.thread].append(seen)

    def behind(self, thread: int, complaint: str) -> tuple[str | None, int | None]:
        """The name and step of the write that a failure turns on. Better none than a wrong one."""
        reads = self._news[thread]
        words = set(re.findall(r"\w+", complaint))
        named = ({w for w in news if re.split(r"\W", w.name)[-1] in words} for news in reads[::-1])
        foreign = ({w for w in news if w.thread != thread} for news in reads[::-1])
        suspects: set[_Write] = next(filter(None, chain(named, foreign)), set())
        if len(suspects) != 1:
            return None, None
        (write,) = suspects
        return write.name, write.step
