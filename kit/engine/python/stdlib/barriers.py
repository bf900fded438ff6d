"""The stand-in for `threading.Barrier`."""

from collections.abc import Callable
from threading import BrokenBarrierError

from kit.engine.c.scheduler import scheduler
from kit.engine.python.access import calls
from kit.engine.python.access.sharing import Site
from kit.engine.python.stdlib.primitives import Primitive, subject, timeout_code

_STATE, _ABORTS = range(2)  # cells. Latch n opens when round n is over.
_OTHERS = subject("the other parties at {}")


class Barrier(Primitive):
    HIDDEN = frozenset({"_cond", "_count", "_state"})

    def __init__(
        self, parties: int, action: Callable[[], object] | None = None, timeout: float | None = None
    ) -> None:
        if parties < 1:
            raise ValueError("parties must be >= 1")
        self._parties, self._action, self._timeout = parties, action, timeout
        self._arrivals = self._aborts = 0
        self._is_broken = False
        self._passed: list[bool] = []  # how each round ended

    def wait(self, timeout: float | None = None) -> int:
        code = timeout_code(self._timeout if timeout is None else timeout)
        self._enter()
        self._show_call("wait")
        if self._is_broken:
            raise BrokenBarrierError
        self._read_cell(_ABORTS)
        index, number, aborts = self._arrivals, len(self._passed), self._aborts
        self._write_cell(_STATE)
        self._arrivals += 1
        if self._arrivals == self._parties:
            self._act()
            self._end_round(has_passed=True)
            return index
        if not self._await_latch(number, code, _OTHERS):
            self._enter()
            if number == len(self._passed):
                self._break()
        self._read_cell(_ABORTS)  # an abort also catches those who are released but still asleep
        if not self._passed[number] or aborts != self._aborts:
            raise BrokenBarrierError
        return index

    def reset(self) -> None:
        self._enter()
        self._show_call("reset")
        self._end_round(has_passed=False)
        self._is_broken = False

    def abort(self) -> None:
        self._enter()
        self._show_call("abort")
        self._write_cell(_ABORTS)
        self._aborts += 1
        self._break()

    @property
    def parties(self) -> int:
        return self._parties

    @property
    def n_waiting(self) -> int:
        self._begin_step()
        self._read_cell(_STATE)
        return self._show_result("n_waiting", self._arrivals)

    @property
    def broken(self) -> bool:
        self._begin_step()
        self._read_cell(_STATE)
        return self._show_result("broken", self._is_broken)

    def _enter(self) -> None:
        """The barrier is a lock while its action runs."""
        scheduler.await_free(self._prepared_key())
        self._read_cell(_STATE)

    def _act(self) -> None:
        if not self._action:
            return
        scheduler.seize(self._model_key)
        try:
            calls.callee(Site.TARGET, self._action)()
        except BaseException:
            self._leave_action()
            self._break()
            raise
        self._leave_action()

    def _leave_action(self) -> None:
        self._begin_step()
        scheduler.drop_lock(self._model_key)

    def _break(self) -> None:
        self._end_round(has_passed=False)
        self._is_broken = True

    def _end_round(self, *, has_passed: bool) -> None:
        self._write_cell(_STATE)
        self._open_latch(len(self._passed))
        self._passed.append(has_passed)
        self._arrivals = 0
