"""Rewrites the user's modules, and adapts some of the library's, as they are imported."""

import ast
import importlib
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType

from kit.engine.python.access import sharing, stepwise
from kit.engine.python.loading import sources
from kit.engine.python.rewrite.stored import stored
from kit.program import users_code
from kit.program.modules.restoring import Restorer

# Each is imported afresh if the program asks for it, and then changed by one of our modules.
_ADAPTERS = {
    "queue": "queues",
    "logging": "logs",
    "random": "chance",
    "concurrent.futures": "pools",
    "unittest": "unit_tests",
}

_user_modules: dict[str, str | None] = {}
_read_ahead: dict[str, ModuleSpec] = {}
_restorer: Restorer | None = None
_is_scheduled = True
_depth = 0  # of imports, and of unpacking


def take_over(user_modules: dict[str, str | None], *, is_scheduled: bool = True) -> None:
    """With no scheduler, the user's modules are only found and restored."""
    global _is_scheduled
    _is_scheduled = is_scheduled
    _user_modules.update(user_modules)
    adapted = (*_ADAPTERS, "concurrent") if is_scheduled else ()
    for name in list(sys.modules):
        if name in user_modules or name.partition(".")[0] in adapted:
            del sys.modules[name]
    sys.meta_path.insert(0, _Finder)


@contextmanager
def restoring(restorer: Restorer | None) -> Iterator[None]:
    """Modules are restored once the outermost import is over, since one may patch another."""
    global _restorer, _depth
    _restorer = restorer
    _depth += 1
    try:
        yield
    finally:
        _depth -= 1
    if restorer and not _depth:
        restorer.fill()


def load_ahead(text: str) -> None:
    """Imports what the text needs of the standard library and the kit, and compiles its own.

    In an execution that would be slow, and would leave memory a little different each time.
    """
    stepwise.prepare_mentioned()
    for name, members in stored(_imports_in, text):
        _load(name, members)


def _imports_in(text: str) -> list[tuple[str, list[str]]]:
    found: list[tuple[str, list[str]]] = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            found += ((alias.name, []) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found.append((node.module, [alias.name for alias in node.names]))
    return found


def _load(name: str, members: list[str]) -> None:
    # Whatever goes wrong goes wrong again when the program gets there.
    with suppress(ImportError, SyntaxError, ValueError, OSError):
        if name.partition(".")[0] in (*sys.stdlib_module_names, "kit"):
            __import__(name, fromlist=members)
        elif _Finder in sys.meta_path:
            for module in (name, *(f"{name}.{member}" for member in members)):
                _compile(module)


def _compile(name: str) -> ModuleSpec | None:
    if name in _read_ahead:
        return _read_ahead[name]
    path = None
    if parent := name.rpartition(".")[0]:
        package = _compile(parent)
        path = package.submodule_search_locations if package else None
        if not path:
            return None
    spec = _Finder.find_spec(name, path)
    if spec and isinstance(spec.loader, _Loader):
        _read_ahead[name] = spec
        spec.loader.get_code(name)
    return spec


class _Loader(SourceFileLoader):
    _code: CodeType | None = None

    def get_code(self, fullname: str) -> CodeType | None:
        is_users = users_code.is_users(self.path)
        if not _is_scheduled or (not is_users and fullname != "queue"):
            return super().get_code(fullname)
        if not self._code:
            text = self.get_source(fullname) or ""
            sharing.look_again()  # the module may have finalizers
            self._code = sources.compile_visibly(self.path, text)
            if is_users:
                load_ahead(text)
        return self._code

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if users_code.is_users(self.path):
            if _restorer:
                _restorer.refuse_if_edited(name)
            with restoring(_restorer):
                super().exec_module(module)
        else:
            super().exec_module(module)
            if _is_scheduled:
                importlib.import_module(f"kit.engine.python.stdlib.{_ADAPTERS[name]}").adapt(module)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name in _read_ahead:
            return _read_ahead[name]
        spec = PathFinder.find_spec(name, path)
        if filename := _user_modules.get(name):
            spec = importlib.util.spec_from_file_location(name, filename)
        elif not spec and name in _user_modules:
            return ModuleSpec(name, None, is_package=True)
        if not spec or not spec.origin or not spec.origin.endswith(".py"):
            return None
        if name not in _ADAPTERS and not users_code.is_users(spec.origin):
            return None
        spec.loader = _Loader(name, spec.origin)
        return spec
