"""A folder of the engine's C, with the headers that are made from the protocol's Python."""

import ctypes
import re
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from types import ModuleType
from typing import Any

from kit.engine.protocol import exchange, fields
from kit.program.source.languages import compiled_program
from kit.program.source.program import File, Piece
from kit.program.source.snippet import Snippet, assemble
from kit.trace.source import Source

# No -Werror: a warning from a compiler that we never saw must not stop a learner.
FLAGS = ("-I.", "-O2", "-U_FORTIFY_SOURCE", "-fvisibility=hidden", "-fno-strict-aliasing")

# `Event.LOCK` is EVENT_LOCK in C. These enums have a shorter prefix than their name.
_PREFIXES = {
    "steering": "STEER",
    "sighting": "SAW",
    "thread_state": "THREAD",
    "gate_kind": "WAIT",
    "move_flag": "MOVE",
    "syscall": "CALL",
}
_SCALARS = {ctypes.c_uint64: "word", ctypes.c_uint8: "uint8_t", ctypes.c_char: "char"}


def c_texts(folder: Path) -> dict[str, str]:
    """By the path that an #include gives."""
    paths = sorted(folder.rglob("*.[ch]"), key=str)
    return {
        **{str(path).removeprefix(f"{folder}/"): path.read_text("utf-8") for path in paths},
        "protocol/moves.h": Path(__file__).with_name("moves.h").read_text("utf-8"),
        "protocol/exchange.h": _header(exchange, *exchange.FROM_THE_TRACE),
        "protocol/fields.h": _header(fields),
    }


def c_snippet(folder: Path) -> Snippet:
    texts = c_texts(folder).items()
    files = [File(name, (Piece(name, 1, text),), name.endswith(".c")) for name, text in texts]
    sources = [Source(name, "c", text) for name, text in texts]
    return assemble(folder.name, compiled_program(files, sources), None)


def _header(module: ModuleType, *imported: type) -> str:
    lines = ["#pragma once", "#include <stdint.h>", "typedef uint64_t word;"]
    for name, value in vars(module).items():
        if isinstance(value, type) and (value.__module__ == module.__name__ or value in imported):
            kind = "enum" if issubclass(value, Enum) else "struct"
            lines += (f"{kind} {_tag(value)} {{", *_members(value), "};")
        elif name.isupper() and isinstance(value, int | bytes):
            number = value if isinstance(value, int) else ord(value)
            fits = number < 1 << 31
            lines += [f"enum {{ {name} = {number} }};" if fits else f"#define {name} {number}ul"]
    return "\n".join(lines) + "\n"


def _tag(declared: type) -> str:
    return re.sub(r"\B(?=[A-Z])", "_", declared.__name__).lower()


def _members(declared: Any) -> Iterator[str]:
    if issubclass(declared, Enum):
        prefix = _PREFIXES.get(_tag(declared), _tag(declared).upper())
        yield from (f"{prefix}_{member.name} = {member.value}," for member in declared)
    elif issubclass(declared, ctypes.Structure):
        yield from (f"{_declaration(*field)};" for field in declared._fields_)
    else:
        yield from (f"word {name};" for name in declared._fields)


def _declaration(name: str, kind: Any) -> str:
    if hasattr(kind, "row"):
        return _declaration(f"{name}[{kind.rows}]", kind.row)
    if issubclass(kind, ctypes.Array):
        return _declaration(f"{name}[{kind._length_}]", kind._type_)
    return f"{_SCALARS.get(kind) or f'struct {_tag(kind)}'} {name}"
