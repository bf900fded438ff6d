"""Tells when a thread has acted on a check that another thread had already made untrue."""

from kit.patterns.run import Event, Run
from kit.trace.source import Stack
from kit.trace.steps import Action, FailedCheck, Failure


def outdated_check(run: Run, failure: Failure) -> str | None:
    """The evidence, as a clause."""
    for check in run.all(Action.READ):
        target = check.effect.target
        writes = run.all(Action.WRITE, on=target, after=check.index)
        change = next((each for each in writes if each.effect.value != check.effect.value), None)
        if change and change.thread != check.thread and _acts(run, check, change, failure):
            return (
                f"{change.thread} changed {target} after {check.thread} had checked it, "
                "and before it acted"
            )
    return None


def fooled_swap(run: Run) -> str | None:
    """A swap stores what its thread read elsewhere, and misses that the value has been away."""
    writers: dict[str, str] = {}
    for swap in run.all(Action.WRITE):
        target = swap.effect.target
        last_writer, writers[target] = writers.get(target, swap.thread), swap.thread
        if last_writer == swap.thread:
            continue
        reads = [each for each in run.all(Action.READ, by=swap.thread) if each.index < swap.index]
        if not reads or (reads[-1].step, reads[-1].effect.target) != (swap.step, target):
            continue
        expected = reads.pop().effect.value
        seen: list[str | None] = []
        for plan in reads:
            source = plan.effect.target
            if source == target:
                seen = [plan.effect.value]
            elif (
                plan.effect.value == swap.effect.value
                and seen == [expected]
                and _is_changed_by_others(run, target, expected, plan, swap)
                and _is_changed_by_others(run, source, plan.effect.value, plan, swap)
            ):
                return (
                    f"{target} changed and came back to {expected}, so {swap.thread}'s swap "
                    f"succeeded, with an outdated value of {source}"
                )
    return None


def _is_changed_by_others(
    run: Run, target: str, value: str | None, start: Event, end: Event
) -> bool:
    writes = [e for e in run.all(Action.WRITE, on=target, after=start.index) if e.index < end.index]
    is_own = any(each.thread == start.thread for each in writes)
    return not is_own and any(each.effect.value != value for each in writes)


def _acts(run: Run, check: Event, change: Event, failure: Failure) -> bool:
    """By a write or by failing, further on in the same call, with no second look."""
    if not (test := _test_in(run, check.stack)):
        return False

    def is_further_on(stack: Stack) -> bool:
        frames = stack[-len(test) :]
        is_same_call = frames[1:] == test[1:] and bool(frames)
        return (
            is_same_call
            and frames[0].function == test[0].function
            and frames[0].line > test[0].line
        )

    for event in run.all(Action.READ, Action.WRITE, by=check.thread, after=change.index):
        if event.effect.action is Action.WRITE:
            return is_further_on(event.stack)
        if event.effect.target == check.effect.target and _test_in(run, event.stack):
            return False
    is_at_a_check = isinstance(failure.how, FailedCheck)
    return failure.thread == check.thread and not is_at_a_check and is_further_on(failure.stack)


def _test_in(run: Run, stack: Stack) -> Stack:
    """From the innermost frame that is at an `if`, outwards."""
    return next((stack[n:] for n, frame in enumerate(stack) if run.syntax.is_test(frame)), ())
