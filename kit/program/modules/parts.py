"""What one object consists of."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})


class Parts(NamedTuple):
    """The worker keeps its own object if the label, the state and the fixed parts are the same.

    Otherwise it calls `make(*fixed)`. Either way it then sets the attributes and the items.
    """

    label: object
    make: Callable[..., Any] | None = None
    fixed: tuple[Any, ...] = ()
    attributes: Mapping[str, Any] = {}
    items: list[Any] | None = None  # of a mapping, its keys and values in turn
    state: object = None  # None if it cannot be known
    code: Any = None  # a function's, which `make` takes first
    has_more: bool = False  # attributes besides these, to be left alone
    is_named: bool = False  # a library has it under a name, by which `make` finds it
