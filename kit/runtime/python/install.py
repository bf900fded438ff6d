"""Puts the stand-ins where the user's code will find them."""

import builtins
import importlib.machinery
import importlib.util
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from types import CodeType, ModuleType
from typing import Any

from kit.runtime import process
from kit.runtime.python import calls, hooks, locks, sharing, sources, threads
from kit.runtime.python.failures import fail_with
from kit.runtime.python.rewrite import HOOKS
from kit.runtime.python.shipping import restore_settings
from kit.runtime.scheduler import nanoseconds, scheduler

_THREADING = (
    *(locks.Lock, locks.RLock, locks.Condition, locks.Event),
    *(locks.Semaphore, locks.BoundedSemaphore),
    *(threads.Thread, threads.Timer, threads.current_thread, threads.main_thread),
    threads.get_ident,
)
_FRAMES_PER_CALL = 5  # hooks can put this many between two of the user's

_settings: dict[str, dict[str, bytes]] = {}


def install(user_modules: dict[str, str | None], settings: dict[str, dict[str, bytes]]) -> None:
    """The arguments are those of a `Parcel`."""
    _settings.update(settings)
    sys.setrecursionlimit(_FRAMES_PER_CALL * sys.getrecursionlimit())
    setattr(builtins, HOOKS, hooks)
    # A copy, so that the interpreter's own use of the real module goes on working.
    stand_in = ModuleType("threading")
    vars(stand_in).update(vars(threading), **{each.__name__: each for each in _THREADING})
    sys.modules["threading"] = stand_in
    threads.current_thread()
    for name in ("queue", *user_modules):
        sys.modules.pop(name, None)
    sys.meta_path.insert(0, _Finder(user_modules))
    sys.stdout = sys.stderr = _Output()
    sys.unraisablehook = lambda raised: fail_with(raised.exc_value or raised.exc_type())

    replacements: dict[object, Callable[..., object]] = {
        time.sleep: _sleep,
        threading.get_ident: threads.get_ident,
        threading.Lock: locks.Lock,
        os._exit: process.exit_at_once,
        os.fork: process.fork_here,
        os.waitpid: lambda child, options: (child, 0),  # a child runs to its end first
    }
    for name in ("time", "monotonic", "perf_counter"):
        replacements[getattr(time, name)] = _seconds
        replacements[getattr(time, f"{name}_ns")] = _nanoseconds
    calls.substitutes.update({id(real): model for real, model in replacements.items()})


def _sleep(seconds: float) -> None:
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    sharing.prepare()
    scheduler.sleep(nanoseconds(seconds))


def _nanoseconds(*, is_for_timeout: bool = False) -> int:
    sharing.prepare()
    return int(scheduler.read_clock(is_for_timeout))


def _seconds(*, is_for_timeout: bool = False) -> float:
    return _nanoseconds(is_for_timeout=is_for_timeout) / 1e9


class _Output(sharing.Model):
    encoding = "utf-8"

    def write(self, text: str) -> int:
        data = text.encode(errors="replace")
        scheduler.print(data, len(data))
        return len(text)

    def flush(self) -> None:
        pass

    def isatty(self) -> bool:
        return False


class _Loader(importlib.machinery.SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return sources.compile_visibly(self.path, self.get_source(fullname) or "")

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        restore_settings(module, _settings.get(module.__name__, {}))
        if module.__name__ == "queue":
            namespace = vars(module)
            namespace["time"] = lambda: _seconds(is_for_timeout=True)
            namespace["SimpleQueue"] = namespace["_PySimpleQueue"]  # the C one has a real lock


class _Finder:
    """Has the user's modules, and `queue`, rewritten as they are imported."""

    def __init__(self, user_modules: dict[str, str | None]) -> None:
        self._user_modules = user_modules

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if filename := self._user_modules.get(name):
            spec = importlib.util.spec_from_file_location(name, filename)
        elif not spec and name in self._user_modules:
            return importlib.machinery.ModuleSpec(name, None, is_package=True)
        if not spec or not spec.origin or not spec.origin.endswith(".py"):
            return None
        if name != "queue" and not sources.is_users(spec.origin):
            return None
        spec.loader = _Loader(name, spec.origin)
        return spec
