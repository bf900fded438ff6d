"""Which of the C++ library's doings a trace leaves out.

One `push_back` makes dozens of accesses, and every std::thread has a block of its own. A reader
needs to see only that the line wrote the vector, and that the thread started.
"""

from collections.abc import Callable, Hashable

from kit.engine.narrate.journal import Entry
from kit.engine.protocol.exchange import Event

_DETAILS = (Event.READ, Event.WRITE, Event.ALLOCATE, Event.FREE)
_NOTES = (Event.LOCAL, Event.POINTER, Event.RACE)


class Plumbing:
    def __init__(self, entries: list[Entry], name_of: Callable[[Entry], str | None]) -> None:
        """`name_of` gives None for what the user's code has no name for."""
        self._name_of = name_of
        self._blamed = [entry.address for entry in entries if entry.event is Event.FAIL]
        self._sizes = {e.address: e.value for e in entries if e.event is Event.ALLOCATE}
        self._line: Hashable = None
        self._shown: set[tuple[str, Event]] = set()

    def follow(self, entry: Entry) -> None:
        line = entry.thread, entry.stack
        if entry.event not in _NOTES and (entry.event not in _DETAILS or line != self._line):
            self._line = line
            self._shown.clear()

    def includes(self, entry: Entry, *, is_whole_object: bool) -> bool:
        """A line is shown to read and to write an object of the library once each."""
        if entry.event is Event.FREE and self._is_blamed(entry.address):
            return False
        name = self._name_of(entry)
        if name is None or not entry.stack:
            return True
        if not is_whole_object:
            return False
        is_repeated = bool({(name, entry.event), (name, Event.WRITE)} & self._shown)
        self._shown.add((name, entry.event))
        return is_repeated

    def _is_blamed(self, block: int) -> bool:
        return any(0 <= address - block < self._sizes[block] for address in self._blamed)
