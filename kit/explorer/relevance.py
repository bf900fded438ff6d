"""Which of an execution's many accesses belong in its trace."""

from collections import defaultdict
from collections.abc import Hashable

from kit.explorer.journal import Entry
from kit.runtime.exchange import Event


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

    def is_shared(self, entry: Entry) -> bool:
        return any(len(self._users[cell]) > 1 for cell in cells_of(entry))

    def changes(self, entry: Entry) -> bool:
        return not self._changing.isdisjoint(cells_of(entry))
