"""Reads symbol tables. A C++ library has thousands of symbols, too many for pyelftools."""

import ctypes
import struct
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_ENTRY = struct.Struct("=IBBHQQ")
OBJECT, FUNCTION, COMMON, THREAD_LOCAL = 1, 2, 5, 6


class Symbol(NamedTuple):
    name: str
    kind: int
    is_defined: bool
    is_global: bool
    address: int
    size: int


def read_symbols(elf: Any, table: str = ".symtab") -> list[Symbol]:
    section = elf.get_section_by_name(table)
    names = section.stringtable.data()
    return [
        Symbol(
            names[start : names.index(0, start)].decode(errors="replace"),
            info & 15,
            bool(home),
            bool(info >> 4),
            address,
            size,
        )
        for start, info, _, home, address, size in _ENTRY.iter_unpack(section.data())
        if start
    ]


def symbols_in(objects: Iterable[Path]) -> list[Symbol]:
    from elftools.elf.elffile import ELFFile

    reader: Any = ELFFile
    symbols = []
    for path in objects:
        with path.open("rb") as stream:
            if (elf := reader(stream)).get_section_by_name(".symtab"):
                symbols += read_symbols(elf)
    return symbols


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
