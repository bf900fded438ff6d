"""Replays a schedule, or says where it stops fitting."""

from dataclasses import replace

from kit.base.errors import KitError
from kit.engine.execute.execution import Execution, Model
from kit.engine.execute.executor import Executor
from kit.engine.narrate.narration import Narration, narrate, turns_of
from kit.engine.protocol.exchange import Ending, Fault, Misfit
from kit.engine.search.shrink import Prefix
from kit.trace.schedule import Turn


class MisfitError(KitError):
    pass


def replay(
    executor: Executor, turns: list[Turn], *, allow_races: bool
) -> tuple[Execution, Narration]:
    executor.allow_spurious_wake(True)
    execution = executor.run_turns(turns)
    if execution.ending is Ending.MISFIT:
        so_far = replace(execution, fault=Fault.NONE)
        steps = narrate_run(executor, so_far, allow_races=True).trace.steps
        turn = turns[execution.segment]
        raise MisfitError(
            f"The schedule stops fitting this code at step {len(steps) + 1}, in turn "
            f"{execution.segment + 1} ('{turn}'): {_misfit(Misfit(execution.detail), turn)}. "
            "Search again to get a new one."
        )
    return execution, narrate_run(executor, execution, allow_races=allow_races)


def confirm(
    executor: Executor, model: Model, prefix: Prefix, *, allow_races: bool
) -> Narration | None:
    """Write the prefix as a schedule and replay that, so that every trace shown replays."""
    executor.use(model)
    execution = executor.run_loosely(prefix, keeps_journal=True)
    return confirm_run(executor, execution, allow_races=allow_races)


def confirm_run(executor: Executor, execution: Execution, *, allow_races: bool) -> Narration | None:
    if execution.ending not in (Ending.FINISHED, Ending.FAILED):
        return None
    turns = turns_of(execution, executor.built.debug_info if executor.built else None)
    try:
        replayed, narration = replay(executor, turns, allow_races=allow_races)
    except MisfitError:
        return None
    is_alike = (replayed.ending, replayed.fault) == (execution.ending, execution.fault)
    return narration if is_alike else None


def narrate_run(executor: Executor, execution: Execution, *, allow_races: bool) -> Narration:
    debug_info = executor.built.debug_info if executor.built else None
    return narrate(execution, debug_info, allow_races=allow_races)


def _misfit(why: Misfit, turn: Turn) -> str:
    return {
        Misfit.NO_SUCH_THREAD: "no such thread has started",
        Misfit.CANNOT_RUN: f"{turn.thread} is blocked or has ended",
        Misfit.STOP_NOT_REACHED: f"{turn.thread} does not get to {turn.stop}",
        Misfit.CHOICE: f"{turn.thread} does not meet those choices",
        Misfit.TOO_SHORT: "the program goes on after this last turn",
        Misfit.MEMORY: f"this memory model does not let {turn.thread} miss that store",
        Misfit.TOO_LONG: "the program is over before this turn",
    }[why]
