"""Rewrites the user's modules, and adapts some of the library's, as they are imported."""

import ast
import importlib
import importlib.util
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.python.access.muting import Unseen
from kit.engine.python.loading import on_demand, sources
from kit.engine.python.rewrite.stored import stored
from kit.program import users_code
from kit.program.modules.restoring import Restorer

# Each is imported afresh if the program asks for it, and then changed by one of our modules.
_ADAPTERS = {
    "threading": "shortcuts.threads",
    "queue": "shortcuts.queues",
    "logging": "shortcuts.logs",
    "concurrent.futures": "shortcuts.pools",
    "random": "stdlib.chance",
    "unittest": "stdlib.unit_tests",
    "_strptime": "stdlib.clock",
}

_user_modules: dict[str, str | None] = {}
_tried: set[str] = set()  # the libraries that were imported ahead, or failed to be
_read_ahead: dict[str, ModuleSpec] = {}
_restorer: Restorer | None = None
_is_scheduled = True
_depth = 0  # of imports, and of unpacking


def take_over(user_modules: dict[str, str | None], libraries: Collection[str] | None) -> None:
    """With no scheduler there are no `libraries`, and the user's modules are only restored."""
    global _is_scheduled
    _is_scheduled = libraries is not None
    _user_modules.update(user_modules)
    afresh = on_demand.IMPORTED_AFRESH if _is_scheduled else ()
    for name in list(sys.modules):
        if name in user_modules or name.partition(".")[0] in afresh:
            del sys.modules[name]
    sys.meta_path.insert(0, _Finder)
    _tried.update(libraries or ())
    for name in libraries or ():
        with suppress(Exception):  # it goes wrong again when the program gets there
            if not name.startswith("/"):
                importlib.import_module(name)


class Restoring:
    """Modules are restored once the outermost import is over, since one may patch another."""

    def __init__(self, restorer: Restorer | None) -> None:
        self._restorer = restorer

    def __enter__(self) -> None:
        global _restorer, _depth
        _restorer = self._restorer
        _depth += 1

    def __exit__(self, failure: object, *details: object) -> None:
        global _depth
        _depth -= 1
        if self._restorer and not _depth and not failure:
            with Unseen():
                self._restorer.fill()


def load_ahead(text: str) -> None:
    """Imports what the text needs of the standard library and the kit, and compiles its own.

    In an execution that would be slow, and would leave memory a little different each time.
    """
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
    with suppress(ImportError, SyntaxError, ValueError, OSError, KeyError):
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
    """For the user's modules."""

    _code: CodeType | None = None

    def get_code(self, fullname: str) -> CodeType | None:
        if not _is_scheduled:
            return super().get_code(fullname)
        if not self._code:
            with Unseen():
                text = self.get_source(fullname) or ""
                self._code = sources.compile_visibly(self.path, text)
                load_ahead(text)
        return self._code

    def exec_module(self, module: ModuleType) -> None:
        if Unseen.current:
            Unseen.current.__exit__()
        if _restorer:
            with Unseen():
                _restorer.refuse_if_edited(module.__name__)
        with Restoring(_restorer):
            super().exec_module(module)


class _Adapter(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        importlib.import_module(f"kit.engine.python.{_ADAPTERS[module.__name__]}").adapt(module)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        with Unseen():
            spec = _read_ahead.get(name) or _find(name, path)
        is_users = spec and (isinstance(spec.loader, _Loader) or not spec.loader)
        if scheduler.is_executing and not is_users and name not in _tried:
            scheduler.need_library(name.encode(errors="surrogateescape"))
        return spec


def _find(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    """Gives None for what Python is to import in its usual way."""
    spec = PathFinder.find_spec(name, path)
    if filename := _user_modules.get(name):
        spec = importlib.util.spec_from_file_location(name, filename)
    elif not spec and name in _user_modules:
        return ModuleSpec(name, None, is_package=True)
    if not spec or not spec.origin:
        return spec
    if users_code.is_users(spec.origin) and spec.origin.endswith(".py"):
        spec.loader = _Loader(name, spec.origin)
    elif _is_scheduled and name in _ADAPTERS:
        spec.loader = _Adapter(name, spec.origin)
    else:
        if _is_scheduled and (spec.origin.endswith(".pyc") or hasattr(spec.loader, "archive")):
            not_modelled(f"the module {name} without its source file")
        return None
    return spec
