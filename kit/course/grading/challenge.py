"""Judges a learner's scenario: does it bring out an incident's bug, and only that?"""

import textwrap
from dataclasses import dataclass

from kit.api.cells import require_current
from kit.api.explore import Scenario, explore
from kit.api.result import Result
from kit.base.errors import KitError
from kit.course.grading.grade import Status, headline, show
from kit.course.incidents.incident import Incident, require_incident
from kit.course.incidents.incident import incident as stored_incident
from kit.course.workspace import progress
from kit.engine.search.options import DEFAULT_EXECUTIONS
from kit.trace.verdict import Verdict
from kit.view.markup import element, escape
from kit.view.wording import printable


@dataclass(frozen=True, repr=False)
class Challenge:
    """Displays itself, with the failure animated if it is the one that was asked for."""

    status: Status
    summary: str
    result: Result  # the search that decided it

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        parts = (textwrap.fill(part, 96) for part in (self.summary, self.result.summary))
        return printable("\n\n".join(parts))

    def _repr_html_(self) -> str:
        finding = element("div", escape(self.result.summary), "margin-top:8px")
        return element("div", headline(self.status, self.summary) + finding, "line-height:1.45")

    def _ipython_display_(self) -> None:
        show(self._repr_html_(), repr(self), self.result if self.passed else None)


def challenge(
    scenario: Scenario, incident: Incident, *, max_executions: int = DEFAULT_EXECUTIONS
) -> Challenge:
    """Passes if `scenario(lib)` fails on the exercise's base as declared, but not on its fix.

    A scenario that falls short raises nothing. What is shown does not give the fix away.
    """
    require_incident(incident)
    if not callable(scenario):
        raise KitError(f"The scenario must be a function, not a {type(scenario).__name__}.")
    require_current(scenario)
    stored = stored_incident(incident.slug)
    if (exercise := stored.exercise) is None:
        raise KitError(f"The incident {stored.slug!r} has no exercise.")
    base, fix = stored.variants[exercise.base], stored.variants[exercise.merged]
    declared = {finding.partition(",")[0] for _, finding in base.expectations}

    bug = explore(scenario, base, max_executions=max_executions, hold_gil=exercise.hold_gil)
    if bug.verdict is Verdict.PASSED:
        return Challenge("failed", "Not yet: no schedule of your scenario fails.", bug)
    if not bug.verdict.is_failure:
        return Challenge("inconclusive", "Not yet: the search could not finish.", bug)

    control = explore(scenario, fix, max_executions=max_executions, hold_gil=exercise.hold_gil)
    if control.verdict.is_failure:
        summary = "Not yet: your scenario also fails on correct code, so it is itself at fault."
        return Challenge("failed", summary, control)
    if bug.verdict.value not in declared:
        return Challenge("failed", "Not yet: that is a failure, but not the incident's.", bug)
    if control.verdict is not Verdict.PASSED:
        summary = (
            "Your scenario fails, but the search could not show that it passes on correct code. "
            "Make it smaller, or give kit.challenge a larger max_executions."
        )
        return Challenge("inconclusive", summary, control)
    progress.record(stored.slug, "broke", bug.verdict.value)
    return Challenge("passed", "You broke it, with a scenario that correct code passes.", bug)
