"""A first-in, first-out queue whose two ends do not conflict.

Items and takers are numbered as they come, and taker n gets item n. Nobody can tell whether a
thread is already waiting, so trying every order of the takers covers every way of serving them.
"""

from typing import Any

from kit.engine.protocol.exchange import NO_DEADLINE
from kit.engine.python.stdlib.primitives import Primitive, subject

HEAD, TAIL = range(2)  # cells
FILLED, TAKEN, DONE, LATCHES_PER_ITEM = range(4)
AN_ITEM = subject("an item in {}")
_ROOM = subject("room in {}")


class Channel(Primitive):
    def __init__(self, capacity: int = 0) -> None:
        self._capacity = max(capacity, 0)
        self._head = self._tail = 0
        self._items: dict[int, Any] = {}

    def _deposit(self, item: object) -> int:
        """Part of the caller's step."""
        self._write_cell(TAIL)
        number, self._tail = self._tail, self._tail + 1
        self._items[number] = item
        self._open_latch(number * LATCHES_PER_ITEM + FILLED)
        return number

    def _claim(self) -> int:
        self._write_cell(HEAD)
        number, self._head = self._head, self._head + 1
        if self._capacity:
            self._open_latch(number * LATCHES_PER_ITEM + TAKEN)
        return number

    def _await_room(self, number: int, timeout: int) -> bool:
        if not self._capacity or number < self._capacity:
            return True
        latch = (number - self._capacity) * LATCHES_PER_ITEM + TAKEN
        return self._await_latch(latch, timeout, _ROOM)

    def _send(self, item: object, timeout: int) -> bool:
        self._begin_step()
        if timeout == NO_DEADLINE or not self._capacity:
            # No taker can get at the item before there is room for it.
            return self._await_room(self._deposit(item), NO_DEADLINE)
        while True:
            self._read_cell(TAIL)
            if not self._await_room(number := self._tail, timeout):
                return False
            self._read_cell(TAIL)
            if number == self._tail:
                self._deposit(item)
                return True

    def _receive(self, timeout: int, about: int = AN_ITEM) -> int | None:
        """The number of the item that is now the caller's."""
        self._begin_step()
        if timeout == NO_DEADLINE:
            number = self._claim()
            self._await_latch(number * LATCHES_PER_ITEM + FILLED, timeout, about)
            return number
        while True:
            self._read_cell(HEAD)
            number = self._head
            if not self._await_latch(number * LATCHES_PER_ITEM + FILLED, timeout, about):
                return None
            self._read_cell(HEAD)
            if number == self._head:
                return self._claim()
