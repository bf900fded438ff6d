"""The shortcut for a plain `queue.Queue`. The module's other classes always run their source."""

from collections import defaultdict
from itertools import takewhile
from typing import Any

from kit.engine.c.scheduler import scheduler, uses
from kit.engine.protocol.exchange import DO_NOT_WAIT, Feature
from kit.engine.python.shortcuts.shortcut import Shortcut
from kit.engine.python.stdlib.primitives import subject
from kit.engine.python.stdlib.simple_queue import DONE, LATCHES_PER_ITEM, TAIL, Channel, SimpleQueue

_EVERY_TASK = subject("every task of {} to be done")


class QuickQueue(Shortcut, SimpleQueue):
    SOURCE = Feature.QUEUE

    def __init__(self, maxsize: int = 0) -> None:
        if type(maxsize) is not int:
            self._give_way()
        Channel.__init__(self, maxsize)
        self._maxsize = maxsize
        self._in_hand: defaultdict[int, list[int]] = defaultdict(list)  # by thread

    @property
    def maxsize(self) -> int:
        return self._maxsize

    @maxsize.setter
    def maxsize(self, value: int) -> None:
        self._give_way()

    def full(self) -> bool:
        self._begin_step()
        if self._capacity:
            self._read_cell(TAIL)
        return self._show_result("full", not self._await_room(self._tail, DO_NOT_WAIT))

    def task_done(self) -> None:
        """Any unfinished item will do, and the thread's own conflicts with nobody."""
        self._begin_step()
        self._show_call("task_done")
        own = self._in_hand[scheduler.current_thread()]
        while own:
            if self._finish(own.pop()):
                return
        self._read_cell(TAIL)
        if not any(map(self._finish, takewhile(self._has_come_in, range(self._tail)))):
            raise ValueError("task_done() called too many times")

    def join(self) -> None:
        self._begin_step()
        self._show_call("join")
        self._read_cell(TAIL)
        finished = 0
        while finished < (known := self._tail):
            for number in range(finished, known):
                if not self._has_come_in(number):
                    return
                self._await_latch(number * LATCHES_PER_ITEM + DONE, about=_EVERY_TASK)
            finished = known
            self._read_cell(TAIL)

    def _note_taken(self, number: int) -> None:
        self._in_hand[scheduler.current_thread()].append(number)

    def _has_come_in(self, number: int) -> bool:
        """An item whose put is waiting for room is no task yet."""
        return self._await_room(number, DO_NOT_WAIT)

    def _finish(self, number: int) -> bool:
        if is_unfinished := not self._is_open(number * LATCHES_PER_ITEM + DONE):
            self._open_latch(number * LATCHES_PER_ITEM + DONE)
        return is_unfinished


def adapt(queue: Any) -> None:
    queue.SimpleQueue = SimpleQueue
    if uses(Feature.QUEUE):
        return
    real = queue.Queue

    class Queue(QuickQueue, real):  # type: ignore[misc, valid-type]
        pass

    def new(kind: type, *args: object, **kwargs: object) -> object:
        if vars(real) != unpatched:
            Queue._give_way()
        return Queue.__new__(Queue) if kind is real else object.__new__(kind)

    Queue._stand_for(real())
    real.__new__ = staticmethod(new)
    unpatched = dict(vars(real))
