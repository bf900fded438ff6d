"""Makes a program to search out of the files on a command line."""

import ast
import codecs
import io
import tokenize
import warnings
from collections.abc import Sequence
from pathlib import Path

from kit.base.errors import KitError
from kit.program.source.files import read_bytes
from kit.program.source.program import is_cxx
from kit.program.source.snippet import Snippet
from kit.program.subject import Script, Subject


def subject_from_files(paths: Sequence[Path], flags: Sequence[str], *, hold_gil: bool) -> Subject:
    for path in paths:
        if path.suffix.lower() not in (".c", ".i", ".py") and not is_cxx(path.name):
            raise KitError(
                f"{path} is not a kind of file that can be checked. "
                "Give C (.c, .i), C++ (.cc, .cpp, .cxx) or Python (.py)."
            )
    scripts = [path for path in paths if path.suffix.lower() == ".py"]
    c_files = [path for path in paths if path not in scripts]
    if len(scripts) > 1:
        raise KitError("Give one Python file. It can import the others.")
    if hold_gil and not (scripts and c_files):
        raise KitError("--hold-gil needs both a Python file and the C that it calls.")
    snippet = Snippet.from_files(*c_files, flags=flags) if c_files else None
    script = _read_script(scripts[0]) if scripts else None
    if script and not snippet and _only_defines(ast.parse(script.text)):
        raise KitError(
            f"{scripts[0]} defines functions or classes but runs none of them, so there is nothing "
            "to check. End it with a call, such as main() or unittest.main()."
        )
    return Subject(script, snippet, hold_gil)


def _only_defines(tree: ast.Module) -> bool:
    """As a library or a file for pytest does, which would pass whatever is wrong with it."""
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    defined = {each.name for each in tree.body if isinstance(each, definitions)}
    evaluated: list[ast.AST] = []
    for statement in tree.body:
        if isinstance(statement, definitions):
            if {"atexit.register", "register"} & set(map(ast.unparse, statement.decorator_list)):
                return False  # it runs at exit
            evaluated += statement.decorator_list
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            evaluated.append(statement)
        elif not isinstance(statement, ast.Import | ast.ImportFrom) and not _is_text(statement):
            return False
    used = {getattr(node, "id", None) for each in evaluated for node in ast.walk(each)}
    return bool(defined) and defined.isdisjoint(used)


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _read_script(path: Path) -> Script:
    try:
        text = _decode(read_bytes(path)).replace("\r\n", "\n").replace("\r", "\n")
        with warnings.catch_warnings(action="ignore"):
            compile(ast.parse(text), str(path), "exec", dont_inherit=True)
    except SyntaxError as error:
        raise KitError(f"{path}:{error.lineno or 1}: {error.msg}.") from None
    except (RecursionError, MemoryError):
        raise KitError(f"{path} is nested too deeply for Python to compile.") from None
    return Script(str(path.resolve()), text)


def _decode(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    try:
        return raw.decode(tokenize.detect_encoding(io.BytesIO(raw).readline)[0])
    except (SyntaxError, UnicodeDecodeError):
        return raw.decode("latin-1")
