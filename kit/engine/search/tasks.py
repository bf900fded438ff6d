"""What the notebook asks of a worker. The engine is imported only there."""

import sys
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from kit.base.errors import KitError
from kit.engine.protocol.exchange import Choice
from kit.engine.search.options import Options
from kit.program.parcel import Parcel
from kit.program.subject import Script, Subject
from kit.trace.outcome import Outcome
from kit.trace.schedule import Turn
from kit.trace.steps import Trace
from kit.trace.verdict import Verdict

if TYPE_CHECKING:
    from kit.engine.execute.executor import Executor
    from kit.engine.search.game import Board
    from kit.trace.position import Position

PRELOAD = "kit.engine.search.preload"

type Path = tuple[tuple[int, int], ...]
type PlainModel = tuple[frozenset[int], int, int]


def preload_for(*subjects: Subject) -> str:
    if all(isinstance(each.python, Script) and not each.snippet for each in subjects):
        return f"{PRELOAD}_script"
    parcels = [each.python for each in subjects if isinstance(each.python, Parcel)]
    # A test's module imports pytest, and so does each `assert` that pytest has rewritten.
    may_import = any(each.snapshot.modules or b"_pytest" in each.pickled for each in parcels)
    return f"{PRELOAD}_pytest" if may_import and "pytest" in sys.modules else PRELOAD


def search(subject: Subject, options: Options) -> Outcome:
    from kit.engine.search.conclusions import search_outcome

    return search_outcome(subject, options)


def replay(subject: Subject, turns: list[Turn], options: Options) -> Outcome:
    from kit.engine.search.conclusions import replay_outcome

    return replay_outcome(subject, turns, options)


@dataclass(frozen=True)
class Setup:
    """All that a new worker needs to take up a game where another left it."""

    subject: Subject = field(compare=False)
    verdict: Verdict
    model: PlainModel


def set_up_game(subject: Subject, options: Options) -> tuple[Outcome, PlainModel, Path]:
    """With the model for a `Setup`. The subject stays out, since plain pickle cannot send it."""
    from kit.engine.search.conclusions import judge
    from kit.engine.search.sweep import sweep

    executor = _executor(subject)
    findings = sweep(executor, options)
    promoted, features, most_stale, _ = executor.model
    model = promoted, int(features), most_stale
    outcome = judge(executor, findings, options)
    return outcome, model, _board(Setup(subject, outcome.verdict, model)).start()


def position(setup: Setup, path: Path) -> "Position":
    return _board(setup).position(tuple(Choice(*move) for move in path))


def glance(setup: Setup, path: Path) -> tuple[bytes, Trace]:
    return _board(setup).glance(tuple(Choice(*move) for move in path))


def next_move_to_failure(setup: Setup, path: Path) -> Choice | bool:
    return _board(setup).next_move_to_failure(tuple(Choice(*move) for move in path))


_executors: list["Executor"] = []  # a worker serves one game


def _executor(subject: Subject) -> "Executor":
    from kit.engine.search.conclusions import start

    if not _executors:
        started = start(subject)
        if isinstance(started, Outcome):
            code = started.doubt and started.doubt.detail
            raise KitError(f"This program cannot be played: the model does not cover {code}.")
        _executors.append(started)
    return _executors[0]


@cache
def _board(setup: Setup) -> "Board":
    from kit.engine.execute.execution import Model
    from kit.engine.protocol.exchange import Feature
    from kit.engine.search.game import Board

    promoted, features, most_stale = setup.model
    model = Model(promoted, Feature(features), most_stale)
    allow_races = setup.verdict is not Verdict.DATA_RACE
    return Board(_executor(setup.subject), model, allow_races=allow_races)
