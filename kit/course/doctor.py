"""Tries each thing that the course needs, on this machine."""

import ctypes
import importlib
import platform
import sys
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import metadata
from operator import methodcaller
from pathlib import Path
from typing import Literal

from kit.base import places
from kit.base.errors import KitError
from kit.base.platform import require_supported_system
from kit.base.words import count, shell_line
from kit.program.source.snippet import Snippet

# Nothing else is imported up here: the doctor has to run where packages are missing.

_REBUILD = (
    "Delete .venv in the checkout and use ./run, which builds it again."
    if places.IS_CHECKOUT
    else "Install the kit again, in a new environment."
)
PACKAGES = {
    "cloudpickle": "cloudpickle",
    "ipywidgets": "ipywidgets",
    "jinja2": "jinja2",
    "jupyterlab": "jupyterlab",
    "markdown-it-py": "markdown_it",
    "nbclient": "nbclient",
    "nbformat": "nbformat",
    "plotly": "plotly",
    "pydantic": "pydantic",
    "pyelftools": "elftools",
    "pygments": "pygments",
    "tree-sitter": "tree_sitter",
    "tree-sitter-c": "tree_sitter_c",
    "tree-sitter-cpp": "tree_sitter_cpp",
    "webencodings": "webencodings",
}
_EXTENSIONS = {
    "jupyterlab-plotly": "plotly",
    "@jupyter-widgets/jupyterlab-manager": "jupyterlab_widgets",
}
_TWO_LOCKS = """
#include <pthread.h>
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
void take_both(int first, int second) {
    pthread_mutex_lock(&locks[first]);
    pthread_mutex_lock(&locks[second]);
    pthread_mutex_unlock(&locks[second]);
    pthread_mutex_unlock(&locks[first]);
}
static void *other(void *first) {
    take_both(*(int *)first, 1 - *(int *)first);
    return 0;
}
void race(int first) {
    pthread_t thread;
    pthread_create(&thread, 0, other, &first);
    take_both(0, 1);
    pthread_join(thread, 0);
}
"""


@dataclass(frozen=True)
class Finding:
    subject: str
    status: Literal["ok", "missing", "limited", "skipped"]
    detail: str


@dataclass(frozen=True)
class _Check:
    subject: str
    run: Callable[[], str]
    needs: tuple[str, ...] = ()
    is_optional: bool = False


def examine() -> Iterator[Finding]:
    working: set[str] = set()
    for check in _CHECKS:
        if lacking := [subject for subject in check.needs if subject not in working]:
            yield Finding(check.subject, "skipped", f"Needs: {', '.join(lacking)}.")
            continue
        try:
            detail = check.run()
        except Exception as error:
            cause = str(error) if isinstance(error, KitError) else f"{error!r}. {_REBUILD}"
            yield Finding(check.subject, "limited" if check.is_optional else "missing", cause)
        else:
            working.add(check.subject)
            yield Finding(check.subject, "ok", detail)


def _system() -> str:
    require_supported_system()
    _, version = platform.libc_ver()
    return f"Linux on {platform.machine()}, glibc {version}, Python {platform.python_version()}"


def _how_to_install(*words: str) -> str:
    command = shell_line(sys.executable, "-m", "pip", "install", *words)
    return f"{_REBUILD} In an environment of your own: {command}"


def _packages() -> str:
    missing = []
    for package, module in PACKAGES.items():
        try:
            importlib.import_module(module)
        except ImportError:
            missing.append(package)
    if missing:
        raise KitError(f"Cannot import {', '.join(missing)}. {_how_to_install(*missing)}")
    return f"all {len(PACKAGES)} can be imported"


def _compiler(*, is_cxx: bool = False) -> str:
    from kit.program.compile.compiler import find_compiler

    compiler = find_compiler(is_cxx=is_cxx)
    succeeded, output = compiler.run("--version")
    if not succeeded:
        choice = "CXX to g++ or clang++" if is_cxx else "CC to gcc or clang"
        raise KitError(f"{compiler.command[0]} does not run. Set {choice}, or unset it.")
    return output.partition("\n")[0]


def _headers() -> str:
    folder = Path(sysconfig.get_path("include"))
    if not (folder / "Python.h").is_file():
        python = f"python{sysconfig.get_python_version()}"
        raise KitError(
            f"{folder} has no Python.h. Install Python's headers with `apt install {python}-dev` "
            f"or `dnf install {python}-devel`, or use a Python from conda-forge, which has them."
        )
    return f"of Python, in {folder}"


def _compiling() -> str:
    from kit.program.compile.build import build
    from kit.program.compile.cache import cache_folder, scratch_folder

    with scratch_folder():  # an earlier build in the cache would hide that it is read-only
        source = "#include <Python.h>\nint answer(void) { return 42; }\n"
        library = build(Snippet(source, "doctor.c"), compile_flags=())
    try:
        ctypes.CDLL(str(library))
    except OSError as error:
        raise KitError(f"{error}. Set KIT_CACHE to a folder that programs may run from.") from None
    return f"built and loaded C that uses Python's headers, in {cache_folder()}"


def _searching() -> str:
    from kit.api.explore import explore

    locks = Snippet(_TWO_LOCKS, "doctor.c")
    for first, expected in ((1, "deadlock"), (0, "passed")):
        result = explore(methodcaller("race", first), locks)
        if result.verdict != expected:
            raise KitError(
                f"A known program should give {expected!r}, but gave: {result.summary} "
                f"Do not trust this machine's verdicts. {_REBUILD}"
            )
    return "found a known deadlock, and passed its fix"


def _stacks() -> str:
    from kit.api.run_native import run_native

    locks = Snippet(_TWO_LOCKS, "doctor.c")
    result = run_native(lambda lib: lib.take_both(0, 0), locks, runs=1, timeout=1)
    if result._obstacle or "take_both" not in result.stacks:
        cause = result._obstacle or "none of C's could be read"
        raise KitError(
            f"A real hang shows only Python's frames, because {cause}. "
            "The lessons still work. C's frames need pystack (pip install pystack) and permission "
            "to use ptrace (in Docker, --cap-add SYS_PTRACE)."
        )
    return "read the C stack of a real hang"


def _jupyter() -> str:
    from jupyter_core.paths import jupyter_path
    from jupyterlab_server.config import get_federated_extensions

    found = get_federated_extensions(jupyter_path("labextensions"))
    if missing := [package for name, package in _EXTENSIONS.items() if name not in found]:
        raise KitError(
            f"JupyterLab cannot draw the lessons without the extension of {', '.join(missing)}. "
            + _how_to_install("--force-reinstall", *missing)
        )
    return f"version {metadata.version('jupyterlab')}, with plotly and widgets"


def _course() -> str:
    from kit.course.workspace.overview import overview

    course = overview(None)
    if course.problems or not course.lessons:
        raise KitError("\n".join(course.problems) or f"{places.NOTEBOOKS} has no lessons.")
    return f"{count(len(course.lessons), 'lesson')} can be read"


_CHECKS = (
    _Check("System", _system),
    _Check("Packages", _packages),
    _Check("C compiler", _compiler, ("System",)),
    _Check("C++", lambda: _compiler(is_cxx=True), ("System",)),
    _Check("Headers", _headers, ("System",)),
    _Check("Compiling", _compiling, ("System", "C compiler", "Headers")),
    _Check("Searching", _searching, ("Packages", "Compiling")),
    _Check("Stacks", _stacks, ("Packages", "Compiling"), is_optional=True),
    _Check("JupyterLab", _jupyter, ("Packages",)),
    _Check("Course", _course, ("System", "Packages")),
)
