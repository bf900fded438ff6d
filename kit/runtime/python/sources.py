"""Which Python files are the user's, and their rewritten code."""

import ast
import linecache
import os
import re
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import CodeType

from kit.runtime.python import vocabulary
from kit.trace.source import Source

_KIT = str(Path(__file__).resolve().parents[2]) + os.sep
_COURSE = f"{_KIT}bundled{os.sep}"  # in an installed kit: the exercises' scenarios are here
MODELS = str(Path(__file__).resolve().parents[1]) + os.sep
SNIPPETS = "/<snippet>/"  # where a Python snippet's sources claim to be

shown: dict[str, Source] = {}
"""The user's files by the name in their code objects. Traces show lines of these alone."""

rewritten: set[str] = set()
"""Files whose accesses the scheduler sees: the user's, and a few of the standard library's."""

finalizers_matter = False


@cache
def _library_roots() -> tuple[str, ...]:
    folders = [
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
        *site.getsitepackages(),
        site.getusersitepackages(),
    ]
    return (_KIT, *{each + os.sep for f in folders for each in (f, os.path.realpath(f))})


@cache
def is_users(filename: str) -> bool:
    if filename.startswith(_COURSE):
        return True
    # The first test spares an execution the system calls of the second.
    if filename.startswith(("<frozen ", *_library_roots())):
        return False
    return not os.path.realpath(filename).startswith(_library_roots())


@cache
def is_users_module(name: str) -> bool:
    module = sys.modules.get(name)
    if name == "__main__" or module is None:
        return name.partition(".")[0] not in sys.stdlib_module_names
    filename = getattr(module, "__file__", None)
    return isinstance(filename, str) and is_users(filename)


def display_name(filename: str, text: str) -> str:
    """A notebook cell has no name that lasts, so it goes by the first thing that it defines."""
    if filename.startswith(SNIPPETS):
        return filename.removeprefix(SNIPPETS)
    if Path(filename).is_file():
        return Path(filename).name
    defined = re.search(r"^(?:def|class) +(\w+)", text, re.MULTILINE)
    return f"{defined[1]} cell" if defined else "cell"


def remember_text(filename: str, text: str) -> None:
    """So that tracebacks and `inspect` find these lines, whatever the file holds."""
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)


@cache
def compile_visibly(filename: str, text: str, lines: range | None = None) -> CodeType:
    """The file's code, calling the scheduler at each access to state that threads could share."""
    from kit.runtime.python.rewrite import rewrite

    global finalizers_matter
    closes_generators = "yield" in text and ("finally" in text or "with " in text)
    finalizers_matter |= "__del__" in text or "weakref" in text or closes_generators
    name = display_name(filename, text)
    if is_users(filename):
        taken = {source.name for known, source in shown.items() if known != filename}
        candidates = (name if n == 1 else f"{name} {n}" for n in range(1, len(taken) + 2))
        name = next(candidate for candidate in candidates if candidate not in taken)
        vocabulary.learn(ast.parse(text))
        shown[filename] = Source(name, "python", text)
        remember_text(filename, text)
    rewritten.add(filename)
    plain = compile_plainly(filename, text)
    tree = rewrite(ast.parse(text), name, plain, is_shown=filename in shown)
    return _compile(tree if lines is None else only_lines(tree, lines), filename)


def only_lines(tree: ast.Module, lines: range) -> ast.Module:
    """The top-level statements that start on these lines, and those that steer the compiler."""
    kept = [s for s in tree.body if s.lineno in lines or getattr(s, "module", "") == "__future__"]
    return ast.Module(kept, [])


@cache
def compile_plainly(filename: str, text: str) -> CodeType:
    return _compile(text, filename)


def _compile(source: str | ast.Module, filename: str) -> CodeType:
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # a notebook cell may have one
    code: CodeType = compile(source, filename, "exec", flags, dont_inherit=True, optimize=0)
    return code
