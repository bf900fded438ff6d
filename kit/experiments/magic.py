"""The `%%c NAME [BASE]` cell magic, which turns a cell of C into a snippet."""

import keyword
from typing import Any

from kit.trace.errors import KitError

_USAGE = "Write `%%c NAME` for a whole program, or `%%c NAME BASE` for a variant of BASE."


def register(ipython: Any) -> None:
    def c(line: str, cell: str) -> None:
        """%%c NAME [BASE]: bind NAME to this cell's C, or to the variant of BASE that it gives."""
        _bind(line, cell, ipython)

    # Without this mark IPython would fill in the braces and dollar signs of BASE.
    vars(c)["_ipython_magic_no_var_expand"] = True
    ipython.register_magic_function(c, "cell", "c")


def _bind(line: str, cell: str, ipython: Any) -> None:
    from kit.snippet.build import build
    from kit.snippet.snippet import Snippet

    name, expression = [*line.split(maxsplit=1), "", ""][:2]
    if not name.isidentifier() or keyword.iskeyword(name):
        raise KitError(f"{name!r} is not a Python name. {_USAGE}" if name else _USAGE)
    source = f"\n{cell}"  # the magic itself is the cell's first line
    try:
        if expression:
            base = _evaluate(expression, ipython)
            if not isinstance(base, Snippet):
                raise KitError(f"{expression} is a {type(base).__name__}, not a Snippet. {_USAGE}")
            snippet = base.variant(source, f"{name}.c")
        else:
            snippet = Snippet(source, f"{name}.c")
        build(snippet, compile_flags=())
    except KitError:
        # Later cells must not go on to judge the previous version as if it were this one.
        if name != expression and isinstance(ipython.user_ns.get(name), Snippet):
            del ipython.user_ns[name]
        raise
    ipython.user_ns[name] = snippet


def _evaluate(expression: str, ipython: Any) -> object:
    try:
        return ipython.ev(expression)
    except KitError:
        raise
    except Exception as error:
        raise KitError(f"Cannot evaluate {expression}: {type(error).__name__}: {error}") from None
