"""Runs executions, each as a fresh fork would, under the plan that it is given."""

import ctypes
import mmap
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, chain
from typing import Any

from kit.base.errors import KitError
from kit.engine.c.build import Built
from kit.engine.c.layout import layout_of
from kit.engine.execute.execution import Execution, Model, read_execution
from kit.engine.execute.server_process import ServerProcess
from kit.engine.protocol import exchange as layout
from kit.engine.protocol.exchange import Choice, Ending, Exchange, Feature, Mend, Segment, Steering
from kit.engine.strategy.dpor import Dpor, Plan
from kit.engine.strategy.pct import Sample
from kit.program.subject import Subject
from kit.trace.schedule import WITHIN, Turn

_FORKS_BEFORE_REWINDING, _FIRST_PAUSE = 2, 3
_REWINDS_THAT_PAY = 10
_HOOKS_THAT_PAY_FOR_A_CHECKPOINT = 1000


class _Rewinding:
    """A try costs two forks, so the shortest searches make none. Each failure puts off the next."""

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
        self._plan.has_python = subject.python is not None
        if built:
            self._describe_code(built)
        self._wishes: list[bytes] = []
        self._server: ServerProcess | None = None
        self._loaded_with = Feature(0)
        self._until: float | None = None
        self._rewinding, self._is_rewinding = _Rewinding(), False
        self._last_setting: object = None
        self.checkpoint_spacing = _HOOKS_THAT_PAY_FOR_A_CHECKPOINT

    @property
    def library_count(self) -> int:
        """When it grows, addresses change, and so no execution compares with an earlier one."""
        return len(self._wishes)

    @property
    def mends(self) -> list[Mend] | None:
        """Orders to use for the declared ones. Executions add the lines that they meet."""
        width = len(Mend._fields)
        rows = batched(self._exchange.mends[: width * self._exchange.mend_count], width)
        return [Mend(*row) for row in rows] if self._plan.is_mending else None

    @mends.setter
    def mends(self, mends: list[Mend] | None) -> None:
        self._plan.is_mending = mends is not None
        self._exchange.mend_count = _fill(self._exchange.mends, _packed(mends or ()))

    @contextmanager
    def stopping_at(self, until: float | None) -> Iterator[None]:
        """An execution that is still running at that monotonic time gives up."""
        self._until = until
        try:
            yield
        finally:
            self._until = None

    def new_search(self) -> Dpor:
        return Dpor(self._exchange if Feature.STATES in self.model.features else None)

    def use(self, model: Model) -> None:
        self.model = model
        _copy(self._plan.promoted, _packed([sorted(model.promoted)]))

    def allow_spurious_wake(self, is_allowed: bool) -> bool:
        """Returns whether they were allowed before."""
        was_allowed = bool(self._plan.allows_spurious_wake)
        self._plan.allows_spurious_wake = is_allowed
        return was_allowed

    def try_all_lengths(self) -> None:
        """Rather than only those that were taken up last."""
        lengths = self._exchange.lengths
        lengths.only_found = lengths.only_pairs = lengths.first = 0

    def take_up_lengths(self) -> bool:
        """Turns to the delays that executions have asked for. Returns whether there are any."""
        lengths = self._exchange.lengths
        has_news = bool(lengths.has_new_dial or lengths.count > lengths.last)
        lengths.only_found = has_news and not lengths.has_new_dial
        lengths.first = lengths.last if lengths.only_found else 0
        lengths.last, lengths.has_new_dial = lengths.count, False
        # Once a delay has changed the program's course, a second may change it again.
        lengths.only_pairs = lengths.has_decided and not (has_news or lengths.tries_pairs)
        lengths.tries_pairs |= lengths.only_pairs
        return has_news or bool(lengths.only_pairs)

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

    def run_with_openings(self, prefix: Sequence[Choice]) -> tuple[Execution, list[int]]:
        """Also says who could have made each move."""
        openings = self._exchange.openings
        ctypes.memset(openings, 0, ctypes.sizeof(openings))
        execution = self.run_loosely(prefix)
        return execution, openings[: execution.move_count + 1]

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
        self._plan.most_stale = any(any(turn.chances) for turn in turns)  # for the histories
        features = Feature(sum(Feature[part.name] for part in turns[0].parts))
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
        plan.root_length, plan.most_stale = 0, self.model.most_stale
        chosen = None if steering is Steering.SEGMENTS else self.model.memory
        plan.memory = (chosen or self.subject.memory).value
        plan.steering, plan.keeps_going, plan.keeps_journal = steering, keeps_going, keeps_journal
        plan.prefix_length = _fill(plan.prefix, prefix)
        plan.sleeper_count = _fill(plan.sleepers, sleepers)
        plan.promoted_count = 0 if steering is Steering.SEGMENTS else len(self.model.promoted)

    def _may_resume(self) -> bool:
        """Whether this plan differs from the last in nothing but its prefix and its sleepers."""
        plan, last = self._plan, self._last_setting
        is_plain = plan.steering == Steering.EXACTLY and not (plan.root_length or plan.is_mending)
        self._last_setting = None
        if is_plain and plan.has_python and Feature.STATES not in self.model.features:
            lengths = bytes(self._exchange.lengths)
            self._last_setting = self.model, plan.keeps_going, plan.allows_spurious_wake, lengths
        return last is not None and last == self._last_setting

    def _run(self, features: Feature) -> Execution:
        self._plan.features = features
        self._plan.checkpoint_spacing = self.checkpoint_spacing if self._may_resume() else 0
        reason = ""
        while (server := self._server_for(features)).is_serving:
            self._exchange.wish = b""
            reason = self._request(server)
            if not (wish := self._wish_to_grant(has_given_up=bool(reason))):
                break
            self._is_rewinding = False
            if reason := server.load():
                break
            self._wishes.append(wish)
            if not server.is_serving:
                break
        return read_execution(self._exchange, self.model._replace(features=features), reason)

    def _wish_to_grant(self, *, has_given_up: bool) -> bytes:
        report = self._exchange.report
        is_due = report.ending == Ending.NEEDS_LIBRARY or (
            has_given_up and report.thread_count == 1
        )
        wish: bytes = self._exchange.wish
        return wish if is_due else b""

    def _server_for(self, features: Feature) -> ServerProcess:
        wanted = features & layout.PYTHON_FEATURES
        if self._server and (wanted != self._loaded_with or not self._server.is_serving):
            self._close_server()
        if not self._server:
            self._server = ServerProcess(self.subject, self.built, self._wishes, self._exchange)
            self._loaded_with = wanted
        return self._server

    def _close_server(self) -> None:
        if self._server:
            self._server.close()
        self._server, self._is_rewinding = None, False

    def _request(self, server: ServerProcess) -> str:
        if self._plan.keeps_journal:
            # What is shown to a person always comes from a real fork. A rehearsal is not shown,
            # but is too rare to start a process that rewinds.
            is_shown = self._plan.steering == Steering.SEGMENTS or self._plan.root_length
            rewinds = self._is_rewinding and not is_shown
        else:
            rewinds = self._rewinding.is_worth_trying()
        reason = server.request(
            layout.REQUEST_REWIND if rewinds else layout.REQUEST_FORK, self._until
        )
        self._is_rewinding = rewinds and bool(self._exchange.report.ending)
        if rewinds and not self._is_rewinding:
            self._rewinding.note_failure()
            reason = server.request(layout.REQUEST_FORK, self._until)
        return reason


def _segment(turn: Turn) -> Segment:
    stop = turn.stop
    function = stop.function.removesuffix(WITHIN) if stop else ""
    where = layout.place(function, stop.line) if stop and function else 0
    where |= layout.PLACE_WITHIN * bool(stop and stop.function != function)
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
