"""What a search or a replay found."""

from dataclasses import dataclass
from typing import Literal

from kit.trace.steps import Parting, Trace
from kit.trace.verdict import Verdict

ONE_CLEAN_RUN = "Inconclusive: this schedule does not fail, which says nothing about the others."


@dataclass(frozen=True)
class Counterexample:
    """A shrunk failing run and, if one was found, the passing run that stays with it longest."""

    trace: Trace
    nearest_pass: Trace | None = None
    parting: Parting | None = None


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    summary: str  # one sentence
    executions: int  # all that the search started, abandoned ones included
    complete: bool  # every schedule was covered
    assumptions: tuple[str, ...] = ()  # what the model cannot see, a sentence each
    coverage: str = ""  # what was searched, as a sentence; empty for a replay
    failing: Literal["some", "every"] | None = None  # None where that is not known
    counterexamples: tuple[Counterexample, ...] = ()  # one per distinct failure, `verdict`'s first
    example: Trace | None = None  # a run that did not fail, when there is no counterexample
    races: tuple[str, ...] = ()  # data races in C, a sentence each
    advice: str = ""  # on an option or a change that bears on the verdict

    @property
    def trace(self) -> Trace | None:
        return self.counterexamples[0].trace if self.counterexamples else self.example

    @property
    def schedule(self) -> str | None:
        return self.counterexamples[0].trace.schedule if self.counterexamples else None
