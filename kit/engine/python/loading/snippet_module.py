"""Runs a Python snippet as a fresh module, each of whose lines keeps its own source and number."""

import ast
import sys
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

from kit.base.errors import KitError
from kit.engine.python.access.sharing import Site
from kit.engine.python.loading import sources
from kit.engine.python.loading.imports import load_ahead
from kit.program import users_code
from kit.program.source.snippet import Snippet

_MODULE = "<snippet>"  # a file's name could be that of a real module


def register_sources(snippet: Snippet) -> dict[str, str]:
    """Lets tracebacks and listings of stacks find its lines. Returns each text by its file name."""
    texts = {users_code.SNIPPETS + source.name: source.text for source in snippet.sources}
    for filename, text in texts.items():
        users_code.remember_text(filename, text)
    return texts


def prepare_module(snippet: Snippet, *, is_scheduled: bool) -> Callable[[], ModuleType]:
    """Compiles it, and imports what it needs of the standard library, once for all the runs."""
    texts = register_sources(snippet)
    compile_lines = sources.compile_visibly if is_scheduled else _compile_natively
    codes = []
    for piece in snippet.program.files[0].pieces:
        filename = users_code.SNIPPETS + piece.source
        lines = range(piece.line, piece.line + len(list(piece.rows())))
        codes.append(compile_lines(filename, texts[filename], lines))
        load_ahead(piece.text)

    def load() -> ModuleType:
        module = sys.modules[_MODULE] = ModuleType(_MODULE)
        module.__file__ = users_code.SNIPPETS + snippet.name
        for code in codes:
            exec(code, vars(module))
        return module

    return load


def _compile_natively(filename: str, text: str, lines: range) -> CodeType:
    return compile(sources.only_lines(ast.parse(text), lines), filename, "exec", dont_inherit=True)


def require_scenario(scenario: object, snippet: Snippet, hold_gil: bool) -> None:
    if scenario is None:
        raise KitError(f"{snippet.name} is Python, so it needs a scenario(lib) to call it.")
    if hold_gil:
        raise KitError(f"hold_gil is for C, and {snippet.name} is Python.")


class WithModule:
    """`scenario(lib)` as a function of no arguments. Unpickling it compiles the snippet."""

    def __init__(self, scenario: Callable[..., object], snippet: Snippet) -> None:
        self._parts = scenario, snippet

    def __getstate__(self) -> object:
        return self._parts

    def __setstate__(self, parts: Any) -> None:
        self._scenario, snippet = parts
        self._load = prepare_module(snippet, is_scheduled=True)

    def __call__(self) -> object:
        from kit.engine.python.access import calls

        return calls.callee(Site.SCENARIO, self._scenario)(self._load())
