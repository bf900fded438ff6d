"""The Python files whose code has been rewritten."""

import ast
import os
import re
from functools import cache
from pathlib import Path
from types import CodeType

from kit.engine.python.access import vocabulary
from kit.engine.python.rewrite.rewriter import rewrite
from kit.engine.python.rewrite.stored import in_file, stored
from kit.program.users_code import SNIPPETS, is_users, remember_text
from kit.trace.source import Source

MODELS = str(Path(__file__).resolve().parents[1]) + os.sep

shown: dict[str, Source] = {}
"""The user's files by the name in their code objects. Traces show lines of these alone."""

rewritten: set[str] = set()
"""Files whose accesses the scheduler sees: the user's, and a few of the standard library's."""

labels: dict[int, str] = {}
"""The source text of what each site in the user's own code touches."""

finalizers_matter = False


def display_name(filename: str, text: str) -> str:
    """A notebook cell has no name that lasts, so it goes by the first thing that it defines."""
    if filename.startswith(SNIPPETS):
        return filename.removeprefix(SNIPPETS)
    if Path(filename).is_file():
        return Path(filename).name
    defined = re.search(r"^(?:def|class) +(\w+)", text, re.MULTILINE)
    return f"{defined[1]} cell" if defined else "cell"


@cache
def compile_visibly(filename: str, text: str, lines: range | None = None) -> CodeType:
    """The file's code, calling the scheduler at each access to state that threads could share."""
    global finalizers_matter
    closes_generators = "yield" in text and ("finally" in text or "with " in text)
    finalizers_matter |= "__del__" in text or "weakref" in text or closes_generators
    name = display_name(filename, text)
    if is_users(filename):
        taken = {source.name for known, source in shown.items() if known != filename}
        candidates = (name if n == 1 else f"{name} {n}" for n in range(1, len(taken) + 2))
        name = next(candidate for candidate in candidates if candidate not in taken)
        vocabulary.learn(stored(vocabulary.names_in, text))
        shown[filename] = Source(name, "python", text)
        remember_text(filename, text)
    rewritten.add(filename)
    code, sites = stored(_rewritten_code, name, text, lines)
    if filename in shown:
        labels.update(sites)
    return in_file(code, filename)


def _rewritten_code(name: str, text: str, lines: range | None) -> tuple[CodeType, dict[int, str]]:
    tree, sites = rewrite(ast.parse(text), name, _compile(text, name))
    return _compile(tree if lines is None else only_lines(tree, lines), name), sites


def only_lines(tree: ast.Module, lines: range) -> ast.Module:
    """The top-level statements that start on these lines, and those that steer the compiler."""
    kept = [s for s in tree.body if s.lineno in lines or getattr(s, "module", "") == "__future__"]
    return ast.Module(kept, [])


def _compile(source: str | ast.Module, filename: str) -> CodeType:
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # a notebook cell may have one
    code: CodeType = compile(source, filename, "exec", flags, dont_inherit=True, optimize=0)
    return code
