"""Explores every scenario with every variant."""

from collections.abc import Callable, Mapping
from itertools import product

from kit.api.explore import explore
from kit.api.progress import Progress
from kit.api.result import Result
from kit.api.table import Table
from kit.base.errors import KitError
from kit.engine.search.options import DEFAULT_EXECUTIONS
from kit.program.source.snippet import Snippet


def compare(
    scenarios: Mapping[str, Callable[..., object]],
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
    # Many short searches make a long wait, though none of them shows progress by itself.
    with Progress() as progress:
        for variant, name in product(variants, scenarios):
            try:
                results[variant, name] = explore(
                    scenarios[name],
                    variants[variant],
                    keep_going=True,
                    max_executions=max_executions,
                    hold_gil=hold_gil,
                    late_timeouts=late_timeouts,
                )
            except KitError as error:
                raise KitError(f"In {name} with {variant}: {error}") from None
            progress(sum(result.executions for result in results.values()))
    return Table(dict(scenarios), dict(variants), results)


def _check(named: object, what: str, kind: str, fits: Callable[[object], bool]) -> None:
    if not isinstance(named, Mapping) or not named:
        raise KitError(f"{what} must be a dict from names to {kind}s, with at least one entry.")
    for name, value in named.items():
        if not isinstance(name, str):
            raise KitError(f"The names of {what} must be strings, but one is {name!r}.")
        if not fits(value):
            raise KitError(f"{what}[{name!r}] must be a {kind}, not a {type(value).__name__}.")
