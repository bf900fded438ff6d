"""The questions that the rules in shapes.py ask of a trace."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from kit.patterns.syntax import Syntax, is_destructor
from kit.trace.source import Location, Stack
from kit.trace.steps import Action, Effect, HiddenLock, Trace


@dataclass(frozen=True)
class Event:
    index: int  # among the events
    step: int
    thread: str
    stack: Stack
    effect: Effect


class Run:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.syntax = Syntax(trace.sources)
        self.waits = trace.steps[-1].waits
        effects = ((n, step, e) for n, step in enumerate(trace.steps) for e in step.effects)
        self._events = [
            Event(index, n, step.thread, step.stack, effect)
            for index, (n, step, effect) in enumerate(effects)
        ]
        self._events_on: defaultdict[str | None, list[Event]] = defaultdict(list)
        for event in self._events:
            self._events_on[event.effect.target].append(event)

    def all(
        self, *actions: Action, by: str | None = None, on: str | None = None, after: int = -1
    ) -> Iterator[Event]:
        events = self._events if on is None else self._events_on[on]
        for position in range(bisect(events, after, key=lambda each: each.index), len(events)):
            event = events[position]
            if by in (None, event.thread) and event.effect.action in actions:
                yield event

    def last(self, *actions: Action, by: str | None = None, on: str | None = None) -> Event | None:
        return max(self.all(*actions, by=by, on=on), key=lambda event: event.index, default=None)

    def lost_in_fork(self) -> set[str]:
        """Empty unless the run ends in a child."""
        fork = self.last(Action.FORK, Action.RESUME)
        if not fork or fork.effect.action is Action.RESUME:
            return set()
        return {event.thread for event in self.all(Action.VANISH, after=fork.index)}

    def is_in_destructor(self, thread: str, stack: Stack, step: int) -> bool:
        held = (hold.hidden for hold in self.trace.steps[step].held if hold.thread == thread)
        if any(map(is_destructor, stack)) or HiddenLock.LOADER in held:
            return True
        if not stack:
            return False
        exits = self.all(Action.BEGIN_EXIT, by=thread)
        if any(event.step <= step and event.stack == stack[-len(event.stack) :] for event in exits):
            return True
        # What C's first thread runs once main has returned is an exit handler.
        in_c = {source.name for source in self.trace.sources if source.language == "c"}
        roots = (s.stack[-1] for s in self.trace.steps[:step] if s.stack and s.thread == thread)
        had_main = any(root.function == "main" and root.file in in_c for root in roots)
        return thread == self.trace.threads[0] and had_main and stack[-1].function != "main"

    def frames_under_lock(self, thread: str, lock: str, stack: Stack) -> tuple[Stack, int]:
        """Outermost first from the call that took the lock, and the line on which it did.

        There are none if that call has returned, as after a forgotten unlock.
        """
        taken = self.last(Action.LOCK, by=thread, on=lock)
        if not taken or not taken.stack:
            return (), 0
        locker, callers, outside_in = taken.stack[0], taken.stack[:0:-1], stack[::-1]
        frames = outside_in[len(callers) :]
        if outside_in[: len(callers)] != callers or not frames:
            return (), 0
        return (frames, locker.line) if frames[0].function == locker.function else ((), 0)

    def callout(self, thread: str, frames: Stack) -> Location | None:
        """The first of the frames that its caller did not ask for by name."""
        entered = {
            (event.stack[:1], event.effect.target) for event in self.all(Action.ENTER, by=thread)
        }
        caller = 0
        while caller + 1 < len(frames):
            at, callee = frames[caller], frames[caller + 1]
            if ((at,), callee.function) in entered or is_destructor(callee):
                return callee
            # A decorator's wrapper stands between a call and the function that it names.
            inner = range(caller + 1, len(frames))
            named = next((n for n in inner if self.syntax.names(at, frames[n])), None)
            if named is None and self.syntax.is_indirect(at, callee):
                return callee
            caller = named or caller + 1
        return None

    def reenters_by_retry(self, frames: Stack, lock_line: int) -> bool:
        again = [n for n, frame in enumerate(frames) if n and frame.function == frames[0].function]
        return bool(again) and any(
            self.syntax.is_in_retry_loop(caller, below=0 if n else lock_line)
            and not self.syntax.is_indirect(caller, callee)
            for n, (caller, callee) in enumerate(pairwise(frames[: again[0]]))
        )
