"""Python's part of the journal: stacks, names and values. Used only while one is kept."""

import marshal
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from inspect import CO_OPTIMIZED
from itertools import islice
from types import BuiltinFunctionType, FrameType, FunctionType, MethodDescriptorType, TracebackType
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.protocol.exchange import place
from kit.engine.python.loading import sources
from kit.program import users_code

_LONGEST_VALUE = 60
_SEARCHED_ITEMS = 64
_FRAMES_SHOWN = 48
_FUNCTIONS = (FunctionType, BuiltinFunctionType, MethodDescriptorType)

_c_depths: dict[int, int] = {}  # by the id of a frame: how many C frames lie beneath it
_noted_files: set[str] = set()
_names: dict[int, str] = {}
_last_stack: dict[int, object] = {}


def note(*fields: Any) -> bool:
    """Returns whether there is still room for notes about plain accesses."""
    data = marshal.dumps(fields)
    return bool(scheduler.note(data, len(data)))


def _user_frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        if frame.f_code.co_filename in sources.shown:
            yield frame
        frame = frame.f_back


def note_entry(frame: FrameType, c_depth: int) -> None:
    _c_depths[id(frame)] = c_depth


def note_position() -> None:
    """Say where the running thread is, ahead of whatever it asks of the scheduler."""
    if scheduler.keeps_journal:
        frames = islice(_user_frames(sys._getframe(1)), _FRAMES_SHOWN)
        _note_stack([(frame, frame.f_lineno) for frame in frames])


def traceback_frames(traceback: TracebackType | None) -> list[tuple[FrameType, int]]:
    """The user's frames at the moment of the raise, innermost first."""
    callers = traceback.tb_frame.f_back if traceback else None
    frames = [(frame, frame.f_lineno) for frame in _user_frames(callers)]
    while traceback:
        if traceback.tb_frame.f_code.co_filename in sources.shown:
            frames.insert(0, (traceback.tb_frame, traceback.tb_lineno))
        traceback = traceback.tb_next
    return frames


def note_raise(traceback: TracebackType | None) -> None:
    if scheduler.keeps_journal:
        _note_stack(traceback_frames(traceback))


def _note_stack(frames: list[tuple[FrameType, int]]) -> None:
    stack: list[tuple[str, int, str, int]] = []
    depth = 0
    for frame, line in reversed(frames[:_FRAMES_SHOWN]):
        code = frame.f_code
        source = sources.shown[code.co_filename]
        if source.name not in _noted_files:
            _noted_files.add(source.name)
            note("source", source.name, source.text)
        if code.co_name not in ("<module>", "<genexpr>"):
            depth = _c_depths.get(id(frame), depth)
        stack.insert(0, (source.name, line, code.co_name, depth))
    scheduler.set_place(place(stack[0][2], stack[0][1]) if stack else 0)
    thread = scheduler.current_thread()
    if _last_stack.get(thread) != stack:
        _last_stack[thread] = stack
        note("stack", stack)


def locals_of(frame: FrameType) -> list[tuple[str, object]]:
    """Before Python 3.13 the frame keeps a copy of them, which would keep each value alive."""
    variables = frame.f_locals
    items = list(variables.items())
    if frame.f_code.co_flags & CO_OPTIMIZED and type(variables) is dict:
        variables.clear()
    return items


def note_name(model: object, key: int, fallback: str) -> str:
    """Name a lock or the like after a variable through which the user's code can reach it."""
    if key in _names:
        return _names[key]
    found = None
    level: list[tuple[str, object]] = []
    for frame in _user_frames(sys._getframe(1)):
        level += [*locals_of(frame), *frame.f_globals.items()]
    script = vars(sys.modules["__main__"])
    if script.get("__file__") in sources.shown:  # a stand-in's method may be a thread's target
        level += script.items()
    for _ in range(4 if model is not None else 0):
        level = [(name, value) for name, value in level if not name.startswith("__")]
        found = next((name for name, value in level if value is model), None)
        if found:
            break
        level = list(islice((part for each in level for part in _parts(*each)), 4096))
    name = _names[key] = (found or fallback).removeprefix("self.")
    note("name", key, name)
    return name


def _parts(name: str, value: object) -> Iterable[tuple[str, object]]:
    if type(value) in (list, tuple) and isinstance(value, list | tuple):
        return [(f"{name}[{i}]", item) for i, item in enumerate(value[:_SEARCHED_ITEMS])]
    if isinstance(value, dict):
        items = islice(dict.items(value), _SEARCHED_ITEMS)
        return [(f"{name}[{describe(key)}]", item) for key, item in items]
    module = type(value).__module__
    is_known = module in ("queue", "kit.engine.python.stdlib.threads")
    if (is_known or users_code.is_users_module(module)) and type(value).__dictoffset__:
        attributes = object.__getattribute__(value, "__dict__")
        return [(f"{name}.{key}", item) for key, item in attributes.items()]
    return ()


def describe(value: Any, depth: int = 0) -> str:
    """A short repr that runs none of the user's code and holds no address."""
    kind = type(value)
    if kind is int and value.bit_length() > 200:
        return "<a huge int>"
    if value is None or kind in (bool, int, float, str, bytes, range):
        text = repr(value)
    elif isinstance(value, dict) and depth < 2:
        pairs = islice(dict.items(value), 8)
        inner = (f"{describe(k, depth + 1)}: {describe(v, depth + 1)}" for k, v in pairs)
        text = f"{{{', '.join(inner)}{', …' * (dict.__len__(value) > 8)}}}"
    elif kind in (list, tuple, deque, set, frozenset) and depth < 2:
        items = [describe(item, depth + 1) for item in islice(value, 12)]
        is_set = kind in (set, frozenset)
        left, right = "{}" if is_set else "()" if kind is tuple else "[]"
        text = f"{left}{', '.join(sorted(items) if is_set else items)}"
        text += f"{', …' * (len(value) > 12)}{right}"
    elif getattr(kind.__repr__, "__module__", "") == "kit.program.debuginfo.prototypes":
        text = repr(value)
    elif kind is type or isinstance(value, _FUNCTIONS):
        text = value.__qualname__.rpartition("<locals>.")[2]
    else:
        text = f"<{kind.__name__}>"
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def without_addresses(text: str) -> str:
    return re.sub(r" (object )?at 0x[0-9a-f]+", "", text)
