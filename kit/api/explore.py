"""Search a scenario, replay one schedule of it, and draw a run."""

import inspect
import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from kit.api.progress import showing_progress
from kit.api.result import Result
from kit.base.errors import KitError
from kit.engine.python.loading.snippet_module import WithModule, register_sources, require_scenario
from kit.engine.search import tasks
from kit.engine.search.options import DEFAULT_EXECUTIONS, Options
from kit.program.packing import pack
from kit.program.parcel import Parcel
from kit.program.source.languages import PythonProgram
from kit.program.source.snippet import Snippet
from kit.program.subject import Subject, vouching_for
from kit.trace.memory import Memory
from kit.trace.outcome import Outcome
from kit.trace.schedule import parse_schedule
from kit.trace.steps import Trace
from kit.worker.worker import run_in_worker, run_on_all_cores

if TYPE_CHECKING:
    from kit.view.picture.animation import Animation

type Scenario = Callable[..., object]
in_worker = partial(run_in_worker, preload=tasks.PRELOAD)


def explore(
    scenario: Scenario | None,
    snippet: Snippet | None = None,
    *,
    keep_going: bool = False,
    max_executions: int = DEFAULT_EXECUTIONS,
    allow_races: bool = False,
    hold_gil: bool = False,
    late_timeouts: bool = False,
    memory: str | None = None,
    atomic: str | Iterable[str] = (),
) -> Result:
    """Run `scenario(lib)` under every schedule that could make a difference.

    With no snippet it runs `scenario()`, and with no scenario the snippet's `main`. `keep_going`
    searches on after a failure, to collect others and to say whether some or every schedule
    fails. `allow_races` only lists data races. `hold_gil` loads the snippet as a `PyDLL`.
    `late_timeouts` lets a timeout fire only when nothing else can run. `memory` is the model for
    atomics: "c11", "tso" (x86) or "sc". It is C11 unless the snippet's incident names another.
    `atomic` names extension modules, and vouches that each call into them is one step.
    """
    require_budget(max_executions)
    subject = vouching_for(subject_of(scenario, snippet, hold_gil, memory), atomic)
    options = Options(
        keep_going, allow_races, max_executions, None, late_timeouts, explains_weak_orders=True
    )
    call = replay_call(scenario, snippet, hold_gil, memory, subject.atomic)
    return Result(search(subject, options), call)


def replay(
    scenario: Scenario | None,
    snippet: Snippet | None,
    schedule: str,
    *,
    allow_races: bool = False,
    hold_gil: bool = False,
    memory: str | None = None,
    atomic: str | Iterable[str] = (),
) -> Result:
    """Run one schedule, as a result gave it. One that does not fit the code is refused."""
    turns = parse_schedule(schedule)
    subject = vouching_for(subject_of(scenario, snippet, hold_gil, memory), atomic)
    options = Options(allow_races=allow_races)
    outcome = in_worker(tasks.replay, subject, turns, options, preload=tasks.preload_for(subject))
    return Result(outcome, replay_call(scenario, snippet, hold_gil, memory, subject.atomic))


def animate(run: Result | Trace) -> "Animation":
    """Draw a result's failing run or, if it has none, a passing one."""
    from kit.view.picture.animation import Animation

    if isinstance(run, Result):
        if run.trace is None:
            raise KitError(f"This result has no run to draw. {run.summary}")
        return Animation(run.trace, run.outcome.parting)
    if not isinstance(run, Trace):
        raise KitError(f"animate draws a result of explore or replay, not a {type(run).__name__}.")
    return Animation(run)


def search(subject: Subject, options: Options) -> Outcome:
    with showing_progress() as progress:
        preload = tasks.preload_for(subject)
        return in_worker(tasks.search, subject, options, preload=preload, on_progress=progress)


def explore_each(
    searches: Sequence[tuple[Scenario, Snippet, str | None]], options: Options, *, hold_gil: bool
) -> Generator[Result]:
    """As `explore` would give them one by one, errors included, but searched on all cores.

    Each is a scenario, a snippet and a memory model.
    """
    require_budget(options.max_executions)
    subjects, refusal = [], None
    parcels: dict[int, Parcel] = {}
    try:
        for scenario, snippet, memory in searches:
            subjects.append(subject_of(scenario, snippet, hold_gil, memory, parcels))
    except KitError as error:
        refusal = error
    executions: dict[int, int] = {}
    with showing_progress() as progress:

        def note(index: int, so_far: int) -> None:
            executions[index] = so_far
            progress(sum(executions.values()))

        jobs, preload = [(each, options) for each in subjects], tasks.preload_for(*subjects)
        outcomes = run_on_all_cores(tasks.search, jobs, preload=preload, on_progress=note)
        with closing(outcomes):
            for index, outcome in enumerate(outcomes):
                note(index, outcome.executions)
                scenario, snippet, memory = searches[index]
                yield Result(outcome, replay_call(scenario, snippet, hold_gil, memory))
    if refusal:
        raise refusal


def require_budget(max_executions: object) -> None:
    if type(max_executions) is not int or max_executions < 1:
        raise KitError(f"max_executions must be a whole number above 0, not {max_executions!r}.")


def subject_of(
    scenario: Scenario | None,
    snippet: Snippet | None,
    hold_gil: bool,
    memory: str | None = None,
    parcels: dict[int, Parcel] | None = None,
) -> Subject:
    """`parcels` keeps each packed scenario by its id, for as long as nothing can change it."""
    if snippet is not None and not isinstance(snippet, Snippet):
        raise KitError(
            f"The snippet must be a kit.Snippet, not a {type(snippet).__name__}. "
            "Make one with kit.Snippet(source) or kit.Snippet.from_files(path)."
        )
    usual = snippet.memory if snippet else Memory.C11
    model = usual if memory is None else Memory.named(memory)
    if snippet and isinstance(snippet.program, PythonProgram):
        require_scenario(scenario, snippet, hold_gil)
    if scenario is None:
        if snippet is None:
            raise KitError("Give a scenario, a snippet with a main(), or both.")
        return Subject(None, snippet, memory=model)
    if not callable(scenario):
        raise KitError(f"The scenario must be a function, not a {type(scenario).__name__}.")
    try:
        inspect.signature(scenario).bind(*([snippet] if snippet else []))
    except (TypeError, ValueError):
        raise KitError(
            "With a snippet, the scenario must take one argument: def scenario(lib)."
            if snippet
            else "The scenario needs an argument. Pass a snippet to give it a library."
        ) from None
    if snippet and isinstance(snippet.program, PythonProgram):
        parcel = pack(WithModule(scenario, snippet), in_worker, is_scheduled=True)
        parcel.texts.update(register_sources(snippet))
        return Subject(parcel, None)
    parcels = {} if parcels is None else parcels
    if id(scenario) not in parcels:
        parcels[id(scenario)] = pack(scenario, in_worker, is_scheduled=True)
    return Subject(parcels[id(scenario)], snippet, hold_gil, model)


def replay_call(
    scenario: Scenario | None,
    snippet: Snippet | None,
    hold_gil: bool,
    memory: str | None,
    atomic: Sequence[str] = (),
) -> tuple[str, str]:
    name = getattr(scenario, "__name__", "")
    scenario_name = _expression_for(scenario) or (name if name.isidentifier() else "scenario")
    opening = f"kit.replay({scenario_name}, {_expression_for(snippet) or 'snippet'}, "
    options = ", hold_gil=True" * bool(hold_gil) + f', memory="{memory}"' * bool(memory)
    options += f", atomic={list(atomic)}".replace("'", '"') * bool(atomic)
    return opening, f"{options})"


def _expression_for(wanted: object) -> str | None:
    """How the notebook can refer to this value, so that the replay call can be pasted."""
    variables = {n: v for n, v in vars(sys.modules["__main__"]).items() if not n.startswith("_")}
    tables = {name: value for name, value in variables.items() if isinstance(value, dict)}
    tables.pop("Out", None)
    for name, value in variables.items():
        if type(value).__module__.startswith("kit.") and hasattr(value, "original"):
            variables = {**variables, f"{name}.original": value.original}
            tables = {f"{name}.variants": value.variants, **tables}
    items = (
        (f'{name}["{key}"]', value)
        for name, table in tables.items()
        for key, value in table.items()
        if isinstance(key, str) and repr(key) == f"'{key}'" and '"' not in key
    )
    candidates = chain([("None", None)], variables.items(), items)
    return next((name for name, value in candidates if value is wanted), None)
