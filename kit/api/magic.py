"""The cell magics `%%c`, `%%cpp` and `%%py NAME [BASE]`, which turn a cell into a snippet."""

import keyword
from typing import Any

from kit.base.errors import KitError
from kit.program.source.languages import PythonProgram

_USAGE = "Write `%%{0} NAME` for a whole program, or `%%{0} NAME BASE` for a variant of BASE."


def register(ipython: Any) -> None:
    for suffix in ("c", "cpp", "py"):
        _register(ipython, suffix)


def _register(ipython: Any, suffix: str) -> None:
    def magic(line: str, cell: str) -> None:
        """NAME [BASE]: bind NAME to this cell's code, or to the variant of BASE that it gives."""
        _bind(line, cell, ipython, suffix)

    # Without this mark IPython would fill in the braces and dollar signs of BASE.
    vars(magic)["_ipython_magic_no_var_expand"] = True
    ipython.register_magic_function(magic, "cell", suffix)


def _bind(line: str, cell: str, ipython: Any, suffix: str) -> None:
    from kit.program.compile.build import require_it_compiles
    from kit.program.source.snippet import Snippet

    usage = _USAGE.format(suffix)
    name, expression = [*line.split(maxsplit=1), "", ""][:2]
    if not name.isidentifier() or keyword.iskeyword(name):
        raise KitError(f"{name!r} is not a Python name. {usage}" if name else usage)
    source = f"\n{cell}"  # the magic itself is the cell's first line
    try:
        if expression:
            base = _evaluate(expression, ipython)
            if not isinstance(base, Snippet):
                raise KitError(f"{expression} is a {type(base).__name__}, not a Snippet. {usage}")
            if isinstance(base.program, PythonProgram) and suffix != "py":
                raise KitError(f"{expression} is Python, so start the cell with %%py.")
            snippet = base.variant(source, f"{name}.{suffix}")
        else:
            snippet = Snippet(source, f"{name}.{suffix}")
        require_it_compiles(snippet)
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
