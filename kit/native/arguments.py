"""Refuses bad arguments to a run with no scheduler, before any process is started."""

import inspect
import math

from kit.base.errors import KitError

_LAZY = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)


def require_callable(name: str, function: object, *, takes_library: bool) -> None:
    if not callable(function):
        raise KitError(f"The {name} must be a function, not {type(function).__name__}.")
    if any(is_lazy(function) for is_lazy in _LAZY):
        raise KitError(f"The {name} must be a plain function: calling this one runs none of it.")
    try:
        inspect.signature(function).bind(*["lib"] * takes_library)
    except TypeError:
        wanted = "one argument, the library" if takes_library else "no argument without a snippet"
        raise KitError(f"The {name} must take {wanted}.") from None
    except ValueError:
        pass  # some built-in functions publish no signature


def require_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise KitError(f"{name} must be True or False, not {value!r}.")


def require_count(name: str, value: object) -> None:
    if not isinstance(value, int) or value < 1:
        raise KitError(f"{name} must be a whole number of at least 1, not {value!r}.")


def require_seconds(name: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 < value < math.inf:
        raise KitError(f"{name} must be a positive number of seconds, not {value!r}.")
