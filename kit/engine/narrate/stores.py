"""The stores of atomic variables: which of them an access missed, and which a thread can see."""

import struct
from collections.abc import Mapping

from kit.engine.narrate.journal import Entry
from kit.engine.narrate.names import Names
from kit.engine.protocol.exchange import Event, StoreRow
from kit.trace.memory import History, Missed, Store

_ROW = struct.Struct(f"{len(StoreRow._fields)}Q")


class Stores:
    def __init__(self, names: Names, accesses: Mapping[int, tuple[Entry, int]]) -> None:
        """`accesses` has each one so far, with its step, by its offset in the journal."""
        self._names, self._accesses = names, accesses
        self._histories: dict[int, History] = {}

    @property
    def histories(self) -> tuple[History, ...]:
        return tuple(self._histories.values())

    def missed(self, miss: Entry, access: Entry, count: int) -> Missed:
        source, newest = (self._store(row, access) for row in _rows(miss))
        return Missed(source, newest, bool(miss.value), count)

    def follow(self, history: Entry) -> None:
        rows = _rows(history)[::-1]
        if not rows:
            self._histories.pop(history.address, None)
            return
        visible = (
            (name, index)
            for thread, name in self._names.threads.items()
            for index, row in enumerate(rows)
            if row.oldest_for >> thread & 1
        )
        name = self._names.memory(history.address, history.value)[0]
        stores = tuple(self._store(row, history) for row in rows)
        self._histories[history.address] = History(name, stores, tuple(visible))

    def _store(self, row: StoreRow, variable: Entry) -> Store:
        raw = struct.pack("2Q", row.low, row.high)[: variable.value]
        kind = self._names.memory(variable.address, variable.value)[1]
        write, step = self._accesses.get(row.write, (None, None))
        if len(raw) < variable.value:  # too large for a row
            raw = write.data if write else variable.data * (variable.event is Event.READ)
        value = self._names.value(raw, kind) if len(raw) == variable.value else None
        return Store(value or "", self._names.threads[write.thread] if write else None, step)


def _rows(entry: Entry) -> list[StoreRow]:
    return [StoreRow(*fields) for fields in _ROW.iter_unpack(entry.data)]
