"""A hang's stacks as text: the user's frames with their source, and few of anyone else's."""

import itertools
import linecache
import re
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kit.base.words import shorten
from kit.engine.python.loading.sources import display_name
from kit.native.stacks import Frame, Hang, ThreadStack
from kit.program.debuginfo.debug_info import DebugInfo
from kit.trace.source import Location

_KIT = Path(__file__).parents[1]
_COURSE = _KIT / "bundled"  # in an installed kit: the exercises' scenarios are here
_MAX_THREADS = 12
_MAX_ROWS = 40
# Frames of the C library and the interpreter that say why the frames above them are running.
_LANDMARKS = re.compile(
    "dlopen|dlclose|_dl_call_fini|exit|fork|wait4|take_gil|PyGILState_Ensure|PyEval_RestoreThread"
    "|PyThread_acquire_lock_timed|PyThreadState_Clear|capsule_dealloc|gc_collect_main"
)


@dataclass(frozen=True)
class _Row:
    language: str
    function: str
    place: str
    source: str = ""
    is_users: bool = False


def is_machinery(file: str) -> bool:
    """Whether this Python file is the kit's or the standard library's."""
    path = Path(file)
    is_standard = path.is_relative_to(sysconfig.get_path("stdlib"))
    return (
        file.startswith(("<string>", "<frozen ", "<shim>"))
        or (path.is_relative_to(_KIT) and not path.is_relative_to(_COURSE))
        or (is_standard and "site-packages" not in path.parts)
    )


def describe(hang: Hang, library: Path | None, *, folded: bool) -> str:
    """Call it in the kernel, which alone knows the text of a notebook's cells."""
    debug_info = DebugInfo.load(library) if library else None
    names_by_rows: dict[tuple[int, tuple[_Row, ...]], list[str]] = {}
    for name, thread in zip(_headings(hang), hang.threads, strict=True):
        every = [_row(frame, library, debug_info) for frame in _outside_hooks(thread.frames)]
        key = thread.process, tuple(_fold(every) if folded else every)
        names_by_rows.setdefault(key, []).append(name)
    shown = [(rows, names) for (_, rows), names in names_by_rows.items()][:_MAX_THREADS]
    every_row = [row for rows, _ in shown for row in rows]
    functions = max((len(row.function) for row in every_row), default=0)
    places = max((len(row.place) for row in every_row), default=0)
    lines = []
    for rows, names in shown:
        others = f" and {len(names) - 3} more" * (len(names) > 3)
        lines.append(f"{', '.join(names[:3])}{others}{' (all alike)' * (len(names) > 1)}:")
        texts = [
            f"  {row.language:2}  {row.function:{functions}}  {row.place:{places}}  {row.source}"
            for row in rows
        ]
        if folded and len(texts) > _MAX_ROWS:
            half = _MAX_ROWS // 2
            texts[half:-half] = [f"  … {len(texts) - _MAX_ROWS} more frames"]
        lines += [text.rstrip() for text in texts] or ["  in none of your code"]
    if others_left := sum(map(len, list(names_by_rows.values())[_MAX_THREADS:])):
        lines.append(f"… {others_left} more threads")
    return "\n".join(lines) or "No stack could be read."


def _headings(hang: Hang) -> Iterator[str]:
    children = [*dict.fromkeys(t.process for t in hang.threads if t.process != hang.process)]
    unnamed = itertools.count(1)
    for thread in hang.threads:
        name = thread.name or _unnamed(thread, unnamed)
        if thread.process in children:
            number = f" {children.index(thread.process) + 1}" * (len(children) > 1)
            name += f" in the forked child{number}"
        yield name + " [holds the GIL]" * thread.holds_gil


def _unnamed(thread: ThreadStack, numbers: Iterator[int]) -> str:
    return "the first thread" if thread.id == thread.process else f"C thread {next(numbers)}"


def _outside_hooks(frames: Sequence[Frame]) -> Sequence[Frame]:
    """The lock around a hardware stand-in is the kit's, and no part of the program."""
    hooks = [i for i, frame in enumerate(frames) if "__cyg_profile_func" in frame.function]
    return frames[hooks[-1] + 1 :] if hooks else frames


def _row(frame: Frame, library: Path | None, debug_info: DebugInfo | None) -> _Row:
    if frame.offset is None:
        if is_machinery(frame.file):
            return _Row("Py", frame.function, f"{Path(frame.file).name}:{frame.line}")
        file = display_name(frame.file, "".join(linecache.getlines(frame.file)))
        source = shorten(linecache.getline(frame.file, frame.line).strip(), 100)
        line = Location(file, frame.line, frame.function).brief
        return _Row("Py", frame.function, line, source, is_users=True)
    if not (library and debug_info and Path(frame.file) == library.resolve()):
        binary = re.match(r"[A-Za-z_+]*", Path(frame.file).name)
        return _Row("C", _plain_symbol(frame.function), binary[0] if binary else "")
    if place := debug_info.location(frame.offset):
        texts = (each.line(place.line) for each in debug_info.sources if each.name == place.file)
        source = shorten(next(texts, "").strip(), 100)
        return _Row("C", place.function, str(place), source, is_users=True)
    return _Row("C", _plain_symbol(frame.function), "a header")


def _plain_symbol(symbol: str) -> str:
    """Without the marks of the compiler and of the C library's internal aliases."""
    name = re.split(r"[@. (]", symbol)[0]
    return shorten(re.sub(r"^(__GI_)?(__+(libc_)?)?", "", name), 40) or "???"


def _fold(rows: list[_Row]) -> Iterator[_Row]:
    """Keep the user's frames, what their C called, and landmarks. `rows` are innermost first."""
    for row, caller in itertools.zip_longest(rows, rows[1:]):
        is_callee = caller and caller.is_users and caller.language == "C" and row.function != "???"
        is_landmark = row.language == "C" and _LANDMARKS.fullmatch(row.function)
        if row.is_users or is_callee or is_landmark:
            yield row
