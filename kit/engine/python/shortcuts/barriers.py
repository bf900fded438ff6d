"""The shortcut for a `threading.Barrier` that has no action, and that nothing can break."""

from kit.engine.c.scheduler import scheduler
from kit.engine.protocol.exchange import Feature
from kit.engine.python.shortcuts.shortcut import Shortcut
from kit.engine.python.stdlib.primitives import subject

_ARRIVALS = 0  # a cell. Latch n opens when round n is over.
_OTHERS = subject("the other parties at {}")


class Barrier(Shortcut):
    SOURCE = Feature.BARRIER
    broken = False

    def __init__(self, parties: int, action: object = None, timeout: object = None) -> None:
        if type(parties) is not int or parties < 1 or action or timeout is not None:
            self._give_way()
        self._parties, self._arrivals = parties, 0

    @property
    def parties(self) -> int:
        return self._parties

    def wait(self, timeout: object = None) -> int:
        if timeout is not None:
            self._give_way()
        scheduler.await_free(self._prepared_key())
        self._show_call("wait")
        self._write_cell(_ARRIVALS)
        number, index = divmod(self._arrivals, self._parties)
        self._arrivals += 1
        if index + 1 == self._parties:
            self._open_latch(number)
        else:
            self._await_latch(number, about=_OTHERS)
        return index
