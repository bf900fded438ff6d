"""What a comparison found, and whether that is what the variants declare."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from kit.api.result import Result
from kit.base.errors import KitError
from kit.base.words import count, shorten
from kit.program.source.declared import DeclaredSnippet
from kit.program.source.snippet import Snippet
from kit.trace.outcome import Outcome
from kit.trace.steps import Failure
from kit.trace.verdict import Verdict
from kit.view.findings import failure_account, summary
from kit.view.markup import ALARM_TINT, AMBER_TINT, BLUE_TINT, MONO, RULE, element, escape
from kit.view.wording import printable

_CELL = f"text-align:left;vertical-align:top;padding:6px 10px;border:1px solid {RULE}"
_SMALL = "font-size:12px;font-weight:normal"
_BULLET = f"{_SMALL};margin-top:3px;padding-left:0.9em;text-indent:-0.9em"
_BRIEF_LENGTH = 80
_MOST_BULLETS = 3
_HOW_OFTEN = {"some": " in some schedules", "every": " in every schedule", None: ""}
_ORIGINS = {"upstream": "upstream", "inferred": "inferred from upstream", "invented": "invented"}


@dataclass(frozen=True, repr=False)
class Table:
    """One result for each variant and scenario."""

    scenarios: Mapping[str, Callable[..., object]]
    variants: Mapping[str, Snippet]
    _results: Mapping[tuple[str, str], Result]

    def __getitem__(self, key: str | tuple[str, str]) -> Result:
        """`table[variant, scenario]`, or `table[variant]` where there is one scenario."""
        if isinstance(key, str) and len(self.scenarios) == 1:
            key = key, next(iter(self.scenarios))
        if not isinstance(key, tuple) or key not in self._results:
            raise KitError(
                f"The table has no entry {key!r}. Write table[variant, scenario], with a variant "
                f"from {list(self.variants)} and a scenario from {list(self.scenarios)}."
            )
        return self._replayable(*key)

    def assert_as_declared(self) -> None:
        """Raise AssertionError unless every cell is conclusive and is what its variant declares."""
        if mismatches := list(self._mismatches()):
            heading = f"{len(mismatches)} of {len(self._results)} results are not as declared:"
            raise AssertionError("\n  ".join([heading, *mismatches]))

    def __repr__(self) -> str:
        width = max(map(len, self.scenarios))
        lines = []
        for variant, snippet in self.variants.items():
            about = ""
            if isinstance(snippet, DeclaredSnippet):
                about = f": {snippet.title} ({_ORIGINS[snippet.origin]})"
            lines.append(variant + about)
            for scenario in self.scenarios:
                outcome = self._results[variant, scenario].outcome
                lines.append(f"  {scenario:{width}}  {_headline(outcome)} ({_effort(outcome)})")
                lines += (f"  {'':{width}}    {brief}" for brief in _details(outcome))
        return "\n".join(map(printable, lines))

    def _repr_html_(self) -> str:
        heads = (element("th", escape(name), _CELL) for name in ("Variant", *self.scenarios))
        rows = []
        for variant, snippet in self.variants.items():
            cells = (_cell(self._results[variant, name].outcome) for name in self.scenarios)
            row = _row_head(variant, snippet) + "".join(cells)
            rows.append(element("tr", row, "background-color:transparent"))
        content = element("thead", element("tr", "".join(heads))) + element("tbody", "".join(rows))
        style = "border-collapse:collapse;table-layout:auto;margin:0;font-size:13px;line-height:1.4"
        return element("table", content, style)

    def _replayable(self, variant: str, scenario: str) -> Result:
        """The replay call goes through the table, as a pair may have no other names."""
        result = self._results[variant, scenario]
        for name, value in vars(sys.modules["__main__"]).items():
            if value is self and not name.startswith("_"):
                pair = f"{name}.scenarios[{_quoted(scenario)}], {name}.variants[{_quoted(variant)}]"
                _, ending = result._replay_call
                return replace(result, _replay_call=(f"kit.replay({pair}, ", ending))
        return result

    def _mismatches(self) -> Iterator[str]:
        for (variant, scenario), result in self._results.items():
            snippet, outcome = self.variants[variant], result.outcome
            expectations = snippet.expectations if isinstance(snippet, DeclaredSnippet) else ()
            declared = dict(expectations).get(scenario)
            found = ", ".join(filter(None, (outcome.verdict.value, outcome.failing)))
            # A declaration names one verdict, so another kind of failure beside it is news.
            others = {failure.verdict.value for failure in outcome.failures} - {outcome.verdict}
            found += "".join(f", also {other}" for other in sorted(others))
            if found != declared or outcome.verdict is Verdict.INCONCLUSIVE:
                claim = f'declared "{declared}"' if declared else "nothing is declared"
                yield f'{variant} under {scenario}: {claim}, but found "{found}". {result.summary}'


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)


def _headline(outcome: Outcome) -> str:
    verdicts = dict.fromkeys([outcome.verdict, *(each.verdict for each in outcome.failures)])
    return " or ".join(verdicts) + _HOW_OFTEN[outcome.failing]


def _effort(outcome: Outcome) -> str:
    return count(outcome.executions, "execution") + ("" if outcome.complete else ", unfinished")


def _details(outcome: Outcome) -> Iterator[str]:
    """Each distinct failure, or why there is no verdict."""
    if outcome.verdict is Verdict.INCONCLUSIVE:
        yield summary(outcome)
    briefs = list(dict.fromkeys(map(_brief, outcome.failures)))
    if len(briefs) > _MOST_BULLETS:
        briefs[_MOST_BULLETS - 1 :] = [f"and {len(briefs) - _MOST_BULLETS + 1} more"]
    yield from briefs


def _brief(failure: Failure) -> str:
    """The headline gives the verdict, and a check's message is shown only if there is room."""
    has_room = len(failure_account(failure)) <= _BRIEF_LENGTH
    return shorten(failure_account(failure, with_message=has_room), 2 * _BRIEF_LENGTH)


def _unbroken(text: str) -> str:
    """As HTML. A browser would break `a->b` or `timed-join.c` after the hyphen."""
    return " ".join(
        element("span", escape(word), "white-space:nowrap") if "-" in word else escape(word)
        for word in text.split(" ")
    )


def _row_head(variant: str, snippet: Snippet) -> str:
    content = element("div", escape(variant), f"font-family:{MONO};white-space:nowrap")
    if isinstance(snippet, DeclaredSnippet):
        content += element("div", escape(snippet.title), _SMALL)
        content += element("div", _ORIGINS[snippet.origin], f"{_SMALL};font-style:italic")
    return element("th", content, _CELL)


def _cell(outcome: Outcome) -> str:
    mark, tint = ("✗", ALARM_TINT) if outcome.verdict.is_failure else ("?", AMBER_TINT)
    if outcome.verdict is Verdict.PASSED:
        mark, tint = "✓", BLUE_TINT
    content = element("div", f"{mark} {_headline(outcome)}", "font-weight:bold")
    content += element("div", _effort(outcome), _SMALL)
    for brief in _details(outcome):
        content += element("div", f"• {_unbroken(brief)}", _BULLET)
    return element("td", content, f"{_CELL};background-color:{tint}")
