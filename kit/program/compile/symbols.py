"""Reads symbol tables. pyelftools takes longer over them than the compiler does to write them."""

import ctypes
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from kit.base.errors import KitError

_MAGIC = b"\x7fELF\x02"
HEADER = struct.Struct("=40xQ12xH")  # where the sections are listed, and how many there are
_SECTION = struct.Struct("=4xI16xQQI20x")  # kind, offset, length, and which one has its names
ENTRY = struct.Struct("=IBBHQQ")
_ALL, DYNAMIC = 2, 11  # kinds of section
OBJECT, FUNCTION, COMMON, THREAD_LOCAL = 1, 2, 5, 6


class Symbol(NamedTuple):
    name: str
    kind: int
    is_defined: bool
    is_global: bool
    address: int
    size: int


def symbols_in(*paths: Path, table: int = _ALL) -> list[Symbol]:
    return [symbol for path in paths for symbol in _read(path.read_bytes(), table)]


def _read(elf: bytes, table: int) -> Iterator[Symbol]:
    if not elf.startswith(_MAGIC):
        raise KitError("The compiler did not write 64-bit machine code. Check its flags.")
    first, count = HEADER.unpack_from(elf)
    count = count or _SECTION.unpack_from(elf, first)[2]  # where a very large count is kept
    sections = list(_SECTION.iter_unpack(elf[first : first + count * _SECTION.size]))
    for kind, offset, length, names in sections:
        entries = ENTRY.iter_unpack(elf[offset : offset + length]) if kind == table else ()
        for name, info, _, home, address, size in entries:
            start = sections[names][1] + name
            if spelt := elf[start : elf.index(0, start)].decode(errors="replace"):
                yield Symbol(spelt, info & 15, bool(home), bool(info >> 4), address, size)


def demangled(name: str) -> str:
    """A C++ symbol as its source would spell it. Any other name stays as it is."""
    if not name.startswith("_Z") or not (demangle := _demangler()):
        return name
    if not (address := demangle(name.encode(), None, None, None)):
        return name
    text = ctypes.string_at(address).decode(errors="replace")
    ctypes.CDLL(None).free(ctypes.c_void_p(address))
    return text.replace("__cxx11::", "").replace("_V2::", "").replace("[abi:cxx11]", "")


@cache
def _demangler() -> Any:
    try:
        function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    except OSError:
        return None
    function.restype = ctypes.c_void_p
    return function
