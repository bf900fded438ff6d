"""What is known about code that is not rewritten. Anything unlisted is not modelled."""

import ctypes
from functools import cache

from kit.runtime.python import sources

# These neither block nor keep state of their own that threads could share.
_READ_ARGUMENTS = """
    builtins abc _abc base64 binascii cmath copy enum fractions json _json keyword logging math
    numbers pprint re _sre statistics string textwrap traceback typing _typing unicodedata warnings
    _warnings
"""
_MAY_WRITE_ARGUMENTS = """
    array bisect _bisect collections _collections contextlib ctypes _ctypes dataclasses decimal
    functools _functools heapq _heapq itertools operator _operator struct _struct types
    weakref _weakref _weakrefset
"""
READ_ARGUMENTS = frozenset(_READ_ARGUMENTS.split())
KNOWN = READ_ARGUMENTS | frozenset(_MAY_WRITE_ARGUMENTS.split())

UNMODELLED_FUNCTIONS: tuple[object, ...] = (
    *(eval, exec, input, breakpoint, __import__),
    *(ctypes.CDLL, ctypes.PyDLL, ctypes.wstring_at),
)


def is_known(module: str) -> bool:
    return (
        module.partition(".")[0] in KNOWN
        or module == "queue"
        or module.startswith(("kit.runtime.", "kit.snippet."))
        or sources.is_users_module(module)
    )


@cache
def unknown_base(kind: type) -> str | None:
    """The name of a class behind this one whose behaviour the model does not cover."""
    if issubclass(kind, BaseException):
        return None
    for base in kind.__mro__:
        name = f"{base.__module__}.{base.__qualname__}"
        if not is_known(base.__module__) and name != "_thread._local":
            return name
    return None
