"""Stand-ins for `queue`.

The module's own source runs, rewritten, on modelled locks. Its locking multiplies the executions,
though, so a plain `Queue` is a channel unless the program could tell the difference.
"""

from collections import defaultdict
from itertools import takewhile
from types import GenericAlias, ModuleType
from typing import Any

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.protocol.exchange import DO_NOT_WAIT
from kit.engine.python.access import vocabulary
from kit.engine.python.stdlib import clock
from kit.engine.python.stdlib.channels import DONE, FILLED, HEAD, LATCHES_PER_ITEM, TAIL, Channel
from kit.engine.python.stdlib.primitives import seconds_of, subject, timeout_code

_EVERY_TASK = subject("every task of {} to be done")
_INSIDES = frozenset(
    {"mutex", "not_empty", "not_full", "all_tasks_done", "unfinished_tasks", "is_shutdown"}
    | {"_init", "_qsize", "_put", "_get"}
)


def _timeout(block: bool, timeout: float | None) -> int:
    if block and timeout is not None and seconds_of(timeout) < 0:
        raise ValueError("'timeout' must be a non-negative number")
    return timeout_code(timeout) if block else DO_NOT_WAIT


def adapt(module: ModuleType) -> None:
    real: Any = module.Queue

    class SimpleQueue(Channel):
        __class_getitem__: Any = classmethod(GenericAlias)

        def __init__(self) -> None:
            super().__init__()

        def put(self, item: object, block: bool = True, timeout: float | None = None) -> None:
            code = _timeout(block, timeout) if self._capacity else DO_NOT_WAIT
            is_sent = self._send(item, code)
            self._show_call("put", item)
            if not is_sent:
                raise module.Full

        def get(self, block: bool = True, timeout: float | None = None) -> Any:
            number = self._receive(_timeout(block, timeout))
            if number is None:
                self._show_call("get")
                raise module.Empty
            self._note_taken(number)
            return self._show_result("get", self._items.pop(number))

        def put_nowait(self, item: object) -> None:
            self.put(item, block=False)

        def get_nowait(self) -> Any:
            return self.get(block=False)

        def empty(self) -> bool:
            self._begin_step()
            self._read_cell(HEAD)
            has_item = self._is_open(self._head * LATCHES_PER_ITEM + FILLED)
            return self._show_result("empty", not has_item)

        def qsize(self) -> int:
            self._begin_step()
            self._read_cell(HEAD)
            self._read_cell(TAIL)
            size = max(self._tail - self._head, 0)
            return self._show_result("qsize", min(size, self._capacity or size))

        def _note_taken(self, number: int) -> None:
            pass

    class Queue(SimpleQueue, real):  # type: ignore[misc]
        HIDDEN = _INSIDES | {"queue"}

        def __init__(self, maxsize: int = 0) -> None:
            Channel.__init__(self, maxsize)
            self._maxsize = maxsize
            self._in_hand: defaultdict[int, list[int]] = defaultdict(list)  # by thread

        @property
        def maxsize(self) -> int:
            return self._maxsize

        @maxsize.setter
        def maxsize(self, value: int) -> None:
            not_modelled("an assignment to a queue's maxsize")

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

    # A fork can copy the real one's mutex while it is held.
    telling = _INSIDES | {vocabulary.INNER_QUEUE, "fork"}
    telling |= {"shutdown"} if hasattr(real, "shutdown") else set()

    def new(kind: type, *args: object, **kwargs: object) -> object:
        is_plain = kind is real and vocabulary.lacks(telling)
        return Queue.__new__(Queue) if is_plain else object.__new__(kind)

    real.__new__ = staticmethod(new)
    vars(module).update(SimpleQueue=SimpleQueue, time=lambda: clock.seconds(is_for_timeout=True))
