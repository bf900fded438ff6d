"""An execution in which the caller is the scheduler."""

from kit.api.explore import Scenario, replay_call, subject_of
from kit.api.progress import showing_progress
from kit.api.result import Result
from kit.base.errors import KitError
from kit.engine.search import tasks
from kit.engine.search.options import Options
from kit.program.source.snippet import Snippet
from kit.trace.outcome import Outcome
from kit.trace.position import Hint, Option, Position, Standing
from kit.trace.steps import Trace
from kit.trace.verdict import Verdict
from kit.view import commentary
from kit.worker.worker import Worker

_SEARCH = Options(keep_going=True, max_executions=2000)
_LONGEST_RUN = 200


class Game:
    """The program is searched once, to learn where a switch matters and what there is to find."""

    def __init__(
        self,
        scenario: Scenario | None,
        snippet: Snippet | None = None,
        *,
        hold_gil: bool = False,
        memory: str | None = None,
    ) -> None:
        subject = subject_of(scenario, snippet, hold_gil, memory)
        self._replay_call = replay_call(scenario, snippet, hold_gil, memory)
        self._worker = Worker(tasks.preload_for(subject))
        with showing_progress() as progress:
            found, model, start = self._worker.call(
                tasks.set_up_game, subject, _SEARCH, on_progress=progress
            )
        self._setup = tasks.Setup(subject, found.verdict, model)
        self.found = Result(found, self._replay_call)
        self._history = [(start, self.look(start))]

    @property
    def verdict(self) -> Verdict:
        return self._setup.verdict

    @property
    def position(self) -> Position:
        return self._history[-1][1]

    @property
    def can_undo(self) -> bool:
        return len(self._history) > 1

    def move(self, option: Option) -> None:
        if option not in self._standing(option.thread).options:
            raise KitError(f"{option.thread} cannot {commentary.label(option)} now.")
        self._history.append((option.path, self.look(option.path)))

    def run_until_blocked(self, thread: str) -> None:
        """Counts as one move for `undo`. It stops short of any later timeout or open choice."""
        standing = self._standing(thread)
        if not standing.options:
            raise KitError(f"{thread} {commentary.reason(standing)}.")
        for _ in range(_LONGEST_RUN):
            path = standing.options[0].path
            position = self.look(path)
            standing = next(each for each in position.threads if each.thread == thread)
            if not standing.runs_on:
                break
        self._history.append((path, position))

    def undo(self) -> None:
        if self.can_undo:
            self._history.pop()

    def reset(self) -> None:
        del self._history[1:]

    def hint(self) -> Hint:
        path, position = self._history[-1]
        if position.is_over:
            return Hint(position.trace.failure is not None)
        found = self._worker.call(tasks.next_move_to_failure, self._setup, path)
        if isinstance(found, bool):
            return Hint(False if found else None)
        options = (option for standing in position.threads for option in standing.options)
        return Hint(True, next((each for each in options if each.choice == found), None))

    def look(self, path: tasks.Path) -> Position:
        """Where an option's path leads. The game stays where it is."""
        return self._worker.call(tasks.position, self._setup, path)

    def glance(self, path: tasks.Path) -> tuple[bytes, Trace]:
        """The steps along a path, and a digest of the order in which its moves used memory."""
        return self._worker.call(tasks.glance, self._setup, path)

    def result(self) -> Result | None:
        if not self.position.is_over:
            return None
        return Result(Outcome.of_one_run(self.position.trace), self._replay_call)

    def close(self) -> None:
        """Ends the worker. Another starts if the game goes on."""
        self._worker.close()

    def _standing(self, thread: str) -> Standing:
        for standing in self.position.threads:
            if standing.thread == thread:
                return standing
        raise KitError(f"There is no thread {thread}.")
