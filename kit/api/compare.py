"""Explores every scenario with every variant."""

from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import product

from kit.api.explore import Scenario, explore_each
from kit.api.result import Result
from kit.api.table import Table
from kit.base.errors import KitError
from kit.engine.search.options import DEFAULT_EXECUTIONS, Options
from kit.program.source.snippet import Snippet


def compare(
    scenarios: Mapping[str, Scenario],
    variants: Mapping[str, Snippet],
    *,
    max_executions: int = DEFAULT_EXECUTIONS,
    hold_gil: bool = False,
    late_timeouts: bool = False,
) -> Table:
    """Search each pair to the end, past its first failure. `max_executions` is for each pair.

    `hold_gil` and `late_timeouts` are as for `explore`.
    """
    _check(scenarios, "scenarios", "function", callable)
    _check(variants, "variants", "Snippet", lambda value: isinstance(value, Snippet))
    results: dict[tuple[str, str], Result] = {}
    cells = list(product(variants, scenarios))
    pairs = [(scenarios[name], variants[variant]) for variant, name in cells]
    options = Options(keep_going=True, max_executions=max_executions, late_timeouts=late_timeouts)
    with closing(explore_each(pairs, options, hold_gil=hold_gil)) as found:
        for variant, name in cells:
            try:
                results[variant, name] = next(found)
            except KitError as error:
                raise KitError(f"In {name} with {variant}: {error}") from None
    return Table(dict(scenarios), dict(variants), results)


def _check(named: object, what: str, kind: str, fits: Callable[[object], bool]) -> None:
    if not isinstance(named, Mapping) or not named:
        raise KitError(f"{what} must be a dict from names to {kind}s, with at least one entry.")
    for name, value in named.items():
        if not isinstance(name, str):
            raise KitError(f"The names of {what} must be strings, but one is {name!r}.")
        if not fits(value):
            raise KitError(f"{what}[{name!r}] must be a {kind}, not a {type(value).__name__}.")
