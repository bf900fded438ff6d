"""Packs a scenario, with its source and its modules' settings, for the journey to a worker."""

import io
import linecache
import marshal
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

from kit.base.errors import KitError
from kit.program import users_code


@dataclass(frozen=True)
class Parcel:
    pickled: bytes
    texts: dict[str, str]  # the source of the functions that travel by value, by file name
    user_modules: dict[str, str | None]  # the file of each one, or None for a bare package
    settings: dict[str, dict[str, bytes]]  # each one's plain data, which a cell may have changed


def pack(scenario: Callable[..., object]) -> Parcel:
    import cloudpickle

    texts: dict[str, str] = {}

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> bytes | None:
            if not isinstance(value, CodeType) or not _needs_rewriting(value):
                return None
            texts[value.co_filename] = _source_of(value)
            return marshal.dumps(value)

        def reducer_override(self, value: object) -> Any:
            return _as_new_primitive(value) or super().reducer_override(value)

    buffer = io.BytesIO()
    try:
        Packer(buffer).dump(scenario)
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise KitError(
            f"The scenario uses a value that cannot be sent to another process ({error}). "
            "Create threads, files and libraries inside the scenario."
        ) from None
    modules = _user_modules()
    settings = {name: dict(_plain_data(sys.modules[name])) for name in modules if modules[name]}
    return Parcel(buffer.getvalue(), texts, modules, settings)


def _needs_rewriting(code: CodeType) -> bool:
    # dataclass and namedtuple generate methods that only do the obvious.
    is_generated = code.co_filename == "<string>" and "__" in code.co_qualname
    return users_code.is_users(code.co_filename) and not is_generated


def _source_of(code: CodeType) -> str:
    text = "".join(linecache.getlines(code.co_filename))
    if not text:
        raise KitError(
            f"The source of {code.co_name} cannot be found, and the search needs it. "
            "Define the function in a notebook cell or in a file."
        )
    return text


def _user_modules() -> dict[str, str | None]:
    files: dict[str, str | None] = {}
    for name, module in list(sys.modules.items()):
        filename = getattr(module, "__dict__", {}).get("__file__")
        is_source = isinstance(filename, str) and filename.endswith(".py")
        if is_source and not name.startswith("__") and users_code.is_users(filename):
            files[name] = filename
            while name := name.rpartition(".")[0]:
                files.setdefault(name, None)
    return files


def _plain_data(module: ModuleType) -> Iterator[tuple[str, bytes]]:
    for name, value in list(vars(module).items()):
        if type(value) in _PLAIN and not name.startswith("__"):
            with suppress(ValueError):  # it holds something that is not plain
                yield name, marshal.dumps(value)


def restore_settings(module: ModuleType, settings: dict[str, bytes]) -> None:
    for name, marshalled in settings.items():
        value, fresh = marshal.loads(marshalled), vars(module).get(name, _PLAIN)
        if type(fresh) is not type(value) or not isinstance(fresh, list | dict | set):
            setattr(module, name, value)
        elif fresh != value:  # in place, since the module may have other names for it
            fresh.clear()
            (fresh.extend if isinstance(fresh, list) else fresh.update)(value)


def _stand_in(name: str) -> Any:
    return getattr(sys.modules["threading"], name)


def _cached(function: Callable[..., object], options: dict[str, Any]) -> object:
    return lru_cache(**options)(function)


def _new_primitive(kind: str, *args: object) -> object:
    """Runs in the worker, where `threading` holds the stand-ins."""
    primitive = _stand_in(kind)(*(() if kind == "Event" else args))
    if kind == "Event" and args[0]:
        primitive.set()
    return primitive


def _as_new_primitive(value: Any) -> tuple[Any, ...] | None:
    """A lock made in a notebook cell becomes a fresh one in each execution."""
    kind = type(value)
    if value is threading.Lock:
        return _stand_in, ("Lock",)
    if kind is threading.local:
        return _new_primitive, ("local",)
    if kind is _CACHE and value.__module__ == "__main__":
        return _cached, (value.__wrapped__, value.cache_parameters())
    if kind is _LOCK or kind is _RLOCK:
        if repr(value).startswith("<locked"):
            raise KitError("The scenario uses a lock that is already held. Create it anew.")
        return _new_primitive, ("Lock" if kind is _LOCK else "RLock",)
    state = {
        threading.Condition: "_lock",
        threading.Event: "_flag",
        threading.Semaphore: "_value",
        threading.BoundedSemaphore: "_initial_value",
    }.get(kind)
    return (_new_primitive, (kind.__name__, getattr(value, state))) if state else None


_LOCK, _RLOCK = type(threading.Lock()), type(threading.RLock())
_CACHE = type(lru_cache(len))
_PLAIN = (type(None), bool, int, float, str, bytes, tuple, list, dict, set)
