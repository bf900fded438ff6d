"""Makes the `lib` of a run with no scheduler: a ctypes library, or a Python snippet's module."""

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from kit.base.errors import KitError
from kit.engine.python.loading.snippet_module import prepare_module, register_sources
from kit.program.compile.build import build
from kit.program.debuginfo.debug_info import DebugInfo
from kit.program.debuginfo.prototypes import open_library, prepare
from kit.program.source.languages import PythonProgram
from kit.program.source.snippet import Snippet


def made_ready(snippet: Snippet, compile_flags: Sequence[str]) -> Path | Snippet:
    """In the kernel. The result goes to `loader`, in the worker."""
    if not isinstance(snippet.program, PythonProgram):
        return build(snippet, compile_flags=compile_flags)
    register_sources(snippet)
    return snippet


def loader(
    built: Path | Snippet, hold_gil: bool, *, needs_main: bool = False
) -> Callable[[], object]:
    """Does once what each run would otherwise repeat."""
    if isinstance(built, Snippet):
        return prepare_module(built, is_scheduled=False)
    debug_info = DebugInfo.load(built)
    prepare(debug_info)
    if needs_main and "main" not in debug_info.exports:
        raise KitError("With no scenario, the snippet must have a main().")
    return partial(open_library, built, debug_info, base=ctypes.PyDLL if hold_gil else ctypes.CDLL)
