"""Runs executions, each as a fresh fork would, under the plan that it is given."""

import ctypes
import mmap
import os
import select
import signal
import sys
import tempfile
import traceback
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from kit.base.errors import KitError
from kit.engine.c.build import Built
from kit.engine.c.layout import layout_of
from kit.engine.execute.execution import Execution, Model, read_execution
from kit.engine.execute.fork_server import serve
from kit.engine.execute.whereabouts import whereabouts
from kit.engine.protocol import exchange as layout
from kit.engine.protocol.exchange import Choice, Ending, Exchange, Feature, Segment, Steering
from kit.engine.strategy.dpor import Plan
from kit.engine.strategy.pct import Sample
from kit.program.subject import Subject
from kit.trace.schedule import CLEANUP, Turn
from kit.worker.watchdog import POLL_SECONDS, Stall, Watchdog

_STEP_CPU_SECONDS = 3
_IMPORT_CPU_SECONDS = 20
_POLLS_TO_DIE = 25
_FORKS_BEFORE_REWINDING, _FIRST_PAUSE = 1, 3
_REWINDS_THAT_PAY = 10
_KILLED = (
    "Something outside the kit killed one of the search's processes, as Linux does when memory "
    "runs out. Run it again."
)
_STALLS = {
    Stall.BUSY: "seems to be in an endless loop",
    Stall.BLOCKED: "blocked in a call that the model does not cover",
    Stall.GREEDY: "used more than the limit of 1 GB of memory",
}


class _Rewinding:
    """A try costs two forks, so a single execution makes none. Each failure puts off the next."""

    def __init__(self) -> None:
        self._pause, self._forks_left = _FIRST_PAUSE, _FORKS_BEFORE_REWINDING

    def is_worth_trying(self) -> bool:
        self._forks_left -= 1
        return self._forks_left < 0

    def note_failure(self) -> None:
        if self._forks_left > -_REWINDS_THAT_PAY:
            self._pause *= 4
        self._forks_left = self._pause


class Executor:
    def __init__(self, subject: Subject, built: Built | None) -> None:
        self.subject, self.built = subject, built
        self.model = Model(frozenset(), Feature.GIL if subject.holds_gil else Feature(0))
        self._exchange = Exchange.from_buffer(mmap.mmap(-1, ctypes.sizeof(Exchange)))
        self._plan = self._exchange.plan
        if built:
            self._describe_code(built)
        with tempfile.TemporaryFile() as scratch:
            self._python_stack = os.dup(scratch.fileno())
        requests, self._requests = os.pipe()
        self._replies, replies = os.pipe()
        self._server = os.fork()
        if not self._server:
            try:
                os.close(self._requests)
                serve(subject, built, self._exchange, requests, replies, self._python_stack)
            except BaseException:
                traceback.print_exc(file=sys.__stderr__)
            os._exit(1)
        self._last_process, self._is_serving = self._server, False
        self._rewinding, self._is_rewinding = _Rewinding(), False
        os.close(requests)
        os.close(replies)
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)
        if reason := self._await_reply(_IMPORT_CPU_SECONDS):
            raise KitError(f"While it was being loaded, the program {reason}.")
        self._is_serving = True

    def use(self, model: Model) -> None:
        self.model = model
        _copy(self._plan.promoted, _packed([sorted(model.promoted)]))

    def allow_spurious_wake(self, is_allowed: bool) -> bool:
        """Returns whether they were allowed before."""
        was_allowed = bool(self._plan.allows_spurious_wake)
        self._plan.allows_spurious_wake = is_allowed
        return was_allowed

    def run_exactly(
        self, plan: Plan, *, keeps_going: bool, root: Sequence[Choice] = ()
    ) -> Execution:
        """The plan goes on from the end of `root`."""
        prefix = _packed(root) + plan.prefix
        self._set(Steering.EXACTLY, prefix, plan.sleepers, keeps_going=keeps_going)
        self._plan.root_length = len(root)
        return self._run(self.model.features)

    def run_loosely(
        self, prefix: Sequence[Choice], *, keeps_journal: bool = False, is_by_hand: bool = False
    ) -> Execution:
        self._set(Steering.LOOSELY, _packed(prefix), keeps_journal=keeps_journal)
        self._plan.root_length = len(prefix) if is_by_hand else 0
        return self._run(self.model.features)

    def run_sample(self, sample: Sample) -> Execution:
        self._set(Steering.RANDOMLY, b"")
        for name, value in sample._asdict().items():
            setattr(self._plan, name, value)
        return self._run(self.model.features)

    def run_turns(self, turns: Sequence[Turn]) -> Execution:
        """Needs nothing that a search has found out, so it is the same in any process."""
        choices = [Choice(0, choice) for turn in turns for choice in turn.choices]
        self._set(Steering.SEGMENTS, _packed(choices), keeps_journal=True)
        self._plan.segment_count = _fill(self._plan.segments, _packed(map(_segment, turns)))
        _copy(self._plan.chances, _packed(turn.chances for turn in turns))
        features = Feature(0)
        while (execution := self._run(features)).ending is Ending.NEEDS_FEATURE:
            features |= execution.detail
        return execution

    def _describe_code(self, built: Built) -> None:
        lines = (  # each a CodeLine
            (start, layout.place(at.function, at.line), at.file in built.hardware)
            if at
            else (start, 0, 0)
            for start, at in built.debug_info.lines
        )
        self._plan.line_count = _fill(self._plan.lines, _packed(lines))
        tables = layout_of(built.debug_info)
        _fill(self._plan.variables, _packed(tables.variables))
        self._plan.function_count = _fill(self._plan.functions, _packed(tables.functions))
        self._plan.global_count = tables.global_count
        self._plan.thread_local_count = tables.thread_local_count
        self._plan.api_code_count = _fill(self._plan.api_code, _packed(built.debug_info.api_code))
        self._plan.uses_python_api = built.uses_python_api

    def _set(
        self,
        steering: Steering,
        prefix: bytes,
        sleepers: bytes = b"",
        *,
        keeps_going: bool = False,
        keeps_journal: bool = False,
    ) -> None:
        plan = self._plan
        plan.root_length = 0
        plan.steering, plan.keeps_going, plan.keeps_journal = steering, keeps_going, keeps_journal
        plan.prefix_length = _fill(plan.prefix, prefix)
        plan.sleeper_count = _fill(plan.sleepers, sleepers)
        plan.promoted_count = 0 if steering is Steering.SEGMENTS else len(self.model.promoted)

    def _run(self, features: Feature) -> Execution:
        self._plan.features = features
        if self._plan.keeps_journal:
            # What is shown to a person always comes from a real fork. A rehearsal is not shown,
            # but is too rare to start a process that rewinds.
            is_shown = self._plan.steering == Steering.SEGMENTS or self._plan.root_length
            rewinds = self._is_rewinding and not is_shown
        else:
            rewinds = self._rewinding.is_worth_trying()
        reason = self._request(layout.REQUEST_REWIND if rewinds else layout.REQUEST_FORK)
        self._is_rewinding = rewinds and bool(self._exchange.report.ending)
        if rewinds and not self._is_rewinding:
            self._rewinding.note_failure()
            reason = self._request(layout.REQUEST_FORK)
        return read_execution(self._exchange, Model(self.model.promoted, features), reason)

    def _request(self, request: bytes) -> str:
        report = self._exchange.report
        self._last_process = report.process or self._last_process
        ctypes.memset(ctypes.addressof(report), 0, ctypes.sizeof(layout.Report))
        with suppress(BrokenPipeError):  # the wait finds out why
            os.write(self._requests, request)
        return self._await_reply(_STEP_CPU_SECONDS)

    def _require_server(self) -> None:
        """A child that it leaves behind keeps the pipes open, and may be waiting for it."""
        if self._is_serving and os.waitpid(self._server, os.WNOHANG)[0]:
            raise KitError(_KILLED)

    def _await_reply(self, cpu_seconds: float) -> str:
        """Returns the reason why the program did not run to an end, if it did not."""
        report = self._exchange.report
        watchdog, stall, polls_since_stall = Watchdog(cpu_seconds), None, 0
        while not self._poll.poll(POLL_SECONDS * 1000):
            self._require_server()
            process = report.process or self._last_process
            with suppress(ProcessLookupError):
                if stall:
                    polls_since_stall += 1
                    if polls_since_stall == _POLLS_TO_DIE:
                        os.kill(process, signal.SIGKILL)
                elif stall := watchdog.look(process, report.heartbeat):
                    os.kill(process, signal.SIGUSR2)
        if not (reply := os.read(self._replies, 4)) and self._is_serving and not stall:
            raise KitError(_KILLED)
        reason = report.reason.decode(errors="replace")
        if report.ending == Ending.REFUSED:
            raise KitError(reason)
        if report.ending == Ending.GAVE_UP:
            where = whereabouts(self.subject, self.built, report, self._take_python_stack())
            return (reason or _STALLS[stall or Stall.BLOCKED]) + where
        status = int.from_bytes(reply, sys.byteorder, signed=True)
        if report.ending or (reply and not status and not report.process):
            return ""
        if stall:
            return _STALLS[stall]
        if status > 0 and os.WIFSIGNALED(status):
            return f"was ended by {signal.Signals(os.WTERMSIG(status)).name}"
        return "ended in a way that the scheduler could not follow"

    def _take_python_stack(self) -> str:
        text = os.pread(self._python_stack, 1 << 16, 0).decode(errors="replace")
        os.ftruncate(self._python_stack, 0)
        os.lseek(self._python_stack, 0, os.SEEK_SET)
        return text


def _segment(turn: Turn) -> Segment:
    stop = turn.stop
    function = stop.function.removesuffix(CLEANUP) if stop else ""
    where = layout.place(function, stop.line) if stop and function else 0
    where |= layout.PLACE_OF_CLEANUP * bool(stop and stop.function != function)
    visits = stop.visit if stop else 0
    name = layout.name_hash(turn.thread)
    return Segment(name, turn.ordinal, where, visits, len(turn.choices), len(turn.chances))


def _packed(rows: Iterable[Sequence[int]]) -> bytes:
    return array("Q", chain.from_iterable(rows)).tobytes()


def _fill(table: Any, rows: bytes) -> int:
    """Returns how many they are."""
    _copy(table, rows)
    return len(rows) // (8 * len(table.row._fields))


def _copy(table: Any, words: bytes) -> None:
    if len(words) > ctypes.sizeof(table):
        raise KitError("The program is too large for the scheduler's tables.")
    ctypes.memmove(table, words, len(words))
