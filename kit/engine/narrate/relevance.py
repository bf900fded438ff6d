"""Which of an execution's many accesses belong in its trace."""

from collections import defaultdict
from collections.abc import Hashable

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
