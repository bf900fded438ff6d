"""Keeps what is worked out from a Python text in the cache, since each search would repeat it."""

import marshal
import sys
import weakref
import zlib
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.protocol import fields
from kit.program.compile import cache

# Whatever takes part in the working out is somewhere in these files.
_FOLDERS = [Path(__file__).parents[1] / name for name in ("loading", "rewrite")]
_FILES = [Path(fields.__file__), *sorted(path for each in _FOLDERS for path in each.glob("*.py"))]
_VERSION = [zlib.crc32(path.read_bytes()) for path in _FILES]


def stored[T](work_out: Callable[..., T], *inputs: object) -> T:
    """`work_out(*inputs)`, which must depend on nothing else and be data that marshal can hold."""
    if scheduler.is_executing:  # one execution must not leave anything that the next could find
        return work_out(*inputs)

    def make(path: Path) -> dict[str, object]:
        result: Any = work_out(*inputs)
        path.write_bytes(marshal.dumps(result))
        return {}

    entry = cache.entry_for(sys.version, _VERSION, work_out.__name__, inputs)
    # A scratch folder would leave the program an exit handler, but only when the cache is cold.
    finalize: Any = weakref.finalize
    was_registered, finalize._registered_with_atexit = finalize._registered_with_atexit, True
    try:
        # The watchdog would take a wait for a program that hangs while it is loaded.
        path = cache.obtain(entry / "python.marshal", make, may_wait=False)
    finally:
        finalize._registered_with_atexit = was_registered
    result: T = marshal.loads(path.read_bytes())
    return result


def in_file(code: CodeType, filename: str) -> CodeType:
    """A stored text has no file name, since a cell has a new one under every kernel."""
    constants = (in_file(c, filename) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=filename, co_consts=tuple(constants))
