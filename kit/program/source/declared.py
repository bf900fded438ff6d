"""A snippet that says what it is and what exploring it should find."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from kit.program.source.snippet import Snippet

type Origin = Literal["upstream", "inferred", "invented"]


@dataclass(frozen=True, init=False, repr=False)
class DeclaredSnippet(Snippet):
    """The claims are about this very code, so a variant built on it starts with none."""

    title: str
    origin: Origin
    expectations: tuple[tuple[str, str], ...]  # scenario, and a finding such as "deadlock, some"
    incident: str | None  # the slug of the incident that it comes from

    def __init__(
        self,
        snippet: Snippet,
        title: str,
        origin: Origin,
        expect: Mapping[str, str],
        incident: str | None = None,
    ) -> None:
        vars(self).update(vars(snippet))
        vars(self).update(
            title=title, origin=origin, expectations=tuple(expect.items()), incident=incident
        )
