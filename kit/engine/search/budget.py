"""When a search has to stop, and how much of its time goes to random schedules."""

import time

from kit.engine.search.findings import Findings
from kit.engine.search.options import Options
from kit.trace.outcome import Doubt, Obstacle
from kit.worker.child import report_progress

SHARE_FOR_BOUND = 0.2  # of the seconds. A budget in executions gets this much on top
_SHARE_FOR_ADVICE = 0.05  # with one thread there is no preemption to bound
_PROGRESS_SECONDS = 0.25
_SHARE_FOR_A_SPELL = 0.01  # samples come in spells, as each spell costs the search its checkpoints


class Budget:
    def __init__(self, options: Options, findings: Findings) -> None:
        self._options, self._findings = options, findings
        self._started = self._reported = self._asked = time.monotonic()
        self._owed_to_sampling = 0.0
        self._is_sampling = False

    def used_up(self) -> Doubt | None:
        """Why the search must stop, if it must."""
        now, executions = time.monotonic(), self._findings.executions
        if now - self._reported > _PROGRESS_SECONDS:
            self._reported = now
            report_progress(executions)
        most, seconds = self._options.max_executions, self._options.seconds
        if most is not None and executions >= most:
            return Doubt(Obstacle.EXECUTIONS, most)
        if self.share_used() > 1 or self._options.is_overdue():
            return Doubt(Obstacle.SECONDS, seconds or 0)
        return None

    def share_used(self) -> float:
        """Of its seconds. A budget in executions is all for the complete search."""
        seconds = self._options.seconds
        if seconds and self._options.until:  # the rest goes to extent.py
            seconds *= 1 - (_SHARE_FOR_ADVICE if self._is_alone() else SHARE_FOR_BOUND)
        return (time.monotonic() - self._started) / seconds if seconds else 0

    def _is_alone(self) -> bool:
        return self._findings.thread_count == 1

    def is_time_to_sample(self, share_searched: float | None) -> bool:
        now = time.monotonic()
        share = _share_for_sampling(self.share_used(), share_searched)
        if self._is_alone():  # a sample starts from scratch, where a plan may have a checkpoint
            share = min(share, 0.2)
        self._owed_to_sampling += (now - self._asked) * (share - self._is_sampling)
        least = 0 if self._is_sampling else _SHARE_FOR_A_SPELL * (self._options.seconds or 0)
        self._asked, self._is_sampling = now, self._owed_to_sampling > least
        return self._is_sampling


def _share_for_sampling(used: float, searched: float | None) -> float:
    """`searched` is a rough guess, so the complete search always keeps some of the time.

    There is no guess for a search that matches states, which is known to be a large one.
    """
    if searched is None:
        return 0.5 if used > 0.6 else 0.2 if used > 0.1 else 0
    if (used > 0.1 and used > 1000 * searched) or (used > 0.5 and used > 10 * searched):
        return 0.85
    return 0.5 if used > 0.4 else 0
