"""Library functions that are written in Python, and so can be interrupted part of the way through.

A call into a library is otherwise one step. The user's calls to these go to a rewritten copy.
"""

import ast
import sysconfig
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, MethodType
from typing import Any

from kit.engine.python.access import vocabulary
from kit.engine.python.loading import sources
from kit.engine.python.rewrite.rewriter import rewrite
from kit.engine.python.rewrite.scopes import code_objects
from kit.engine.python.rewrite.stored import stored

_DEEP_COPY = "deepcopy _deepcopy_dict _deepcopy_list _deepcopy_tuple _reconstruct"
_ENCODER = "JSONEncoder.encode JSONEncoder.iterencode _make_iterencode"
_MAPPING = "MutableMapping.setdefault MutableMapping.pop MutableMapping.update"
_WEAK = "WeakValueDictionary.setdefault"

# A file, its functions, and the names by which a program shows that it may call them.
_FUNCTIONS = (
    ("copy.py", _DEEP_COPY, "deepcopy asdict astuple"),
    ("dataclasses.py", "asdict _asdict_inner astuple _astuple_inner", "asdict astuple"),
    ("collections/__init__.py", "Counter.update Counter.subtract", "Counter"),
    ("_collections_abc.py", _MAPPING, "UserDict ChainMap"),
    ("weakref.py", _WEAK, "WeakValueDictionary"),
    ("json/__init__.py", "dumps dump", "indent dump"),
    ("json/encoder.py", _ENCODER, "indent dump"),
    ("statistics.py", "mean variance stdev pvariance pstdev _sum _ss", "statistics"),
    ("random.py", "Random.choice Random.shuffle", "choice shuffle"),
)

_rewritten: dict[tuple[str, str], CodeType] = {}


def prepare_mentioned() -> None:
    """Rewriting is slow, so it is done ahead of the executions, and only where it may be needed."""
    for file, functions, signs in _FUNCTIONS:
        if vocabulary.has_any(set(signs.split())):
            _prepare(file, frozenset(functions.split()))


def copy_of(function: Any) -> Any:
    """Or None, if a call to it is one step."""
    inner = function.__func__ if type(function) is MethodType else function
    if type(inner) is not FunctionType:
        return None
    code = _rewritten.get((inner.__globals__.get("__file__", ""), inner.__code__.co_qualname))
    if not code:
        return None
    copy = FunctionType(code, inner.__globals__, None, inner.__defaults__, inner.__closure__)
    copy.__kwdefaults__ = inner.__kwdefaults__
    return copy if inner is function else MethodType(copy, function.__self__)


@cache
def _prepare(file: str, functions: frozenset[str]) -> None:
    path = Path(sysconfig.get_path("stdlib"), file)
    filename = f"{path} (rewritten)"
    sources.rewritten.add(filename)
    for code in code_objects(stored(_only, sorted(functions), file, filename, path.read_bytes())):
        if code.co_qualname in functions:
            _rewritten[str(path), code.co_qualname] = code


def _only(functions: list[str], file: str, filename: str, source: bytes) -> CodeType:
    names = {part for function in functions for part in function.split(".")}
    tree = ast.parse(source)
    scopes: list[ast.Module | ast.ClassDef] = [tree]
    scopes += [node for node in tree.body if isinstance(node, ast.ClassDef)]
    for scope in scopes:
        scope.body = [node for node in scope.body if getattr(node, "name", "") in names]
    return compile(rewrite(tree, file, compile(tree, filename, "exec"))[0], filename, "exec")
