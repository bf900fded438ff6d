"""What a built library's addresses mean. Every address is an offset from the load base."""

from __future__ import annotations

import pickle
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter
from pathlib import Path

from kit.base.storage import write_atomically
from kit.program.compile import cache
from kit.program.debuginfo.ctype import CType
from kit.trace.source import Location, Source

_STORED = "debug-info-6.pickle"  # the number is the format's version
THREAD_NAMES = 1 << 56  # `lines` goes on from here, with each function the name of a thread


@dataclass(frozen=True)
class Variable:
    name: str
    type: CType


@dataclass(frozen=True)
class Local:
    variable: Variable
    frame_offset: int  # from the frame pointer
    scope: range  # of code addresses


@dataclass(frozen=True)
class Function:
    name: str
    start: int
    end: int
    result: CType
    parameters: tuple[Variable, ...]
    is_prototyped: bool
    is_static: bool
    locals: tuple[Local, ...]  # parameters included; outer scopes first


@dataclass(frozen=True, eq=False, repr=False)
class DebugInfo:
    sources: tuple[Source, ...]
    lines: tuple[tuple[int, Location | None], ...]  # each holds until the next one's address
    functions: tuple[Function, ...]  # by address
    globals: tuple[tuple[int, int, Variable], ...]  # address, size, variable; by address
    thread_locals: tuple[tuple[int, int, Variable], ...]  # the same, by offset in a thread's block
    imports: frozenset[str]  # what its own code needs from elsewhere
    exports: frozenset[str]  # defined dynamic functions

    @staticmethod
    def load(library: Path, *, is_for_calls_only: bool = False) -> DebugInfo:
        """Read a library that `build` made. The parsed form is kept beside it."""
        stored = library.with_name("calls-" * is_for_calls_only + _STORED)
        # A damaged pickle can raise anything, and the cure is always to read the library again.
        with suppress(Exception):
            if isinstance(info := pickle.loads(stored.read_bytes()), DebugInfo):
                return info

        from kit.program.debuginfo.dwarf import read_debug_info

        info = read_debug_info(
            library, cache.sources_of(library), cache.manifest_of(library)["calls"]
        )
        if is_for_calls_only:  # which is far quicker to load again
            exported = (replace(f, locals=()) for f in info.functions if f.name in info.exports)
            info = replace(info, sources=(), lines=(), globals=(), functions=tuple(exported))
        with suppress(OSError):
            write_atomically(stored, pickle.dumps(info))
        return info

    def location(self, pc: int) -> Location | None:
        index = bisect_right(self.lines, pc, key=itemgetter(0))
        return self.lines[index - 1][1] if index else None

    def thread_started_at(self, pc: int) -> str | None:
        """The name of a std::thread that the call at this address starts."""
        named = self.location(THREAD_NAMES + pc)
        return named.function if named else None

    def function_at(self, address: int) -> str | None:
        function = self._function(address)
        return function.name if function else None

    def global_at(self, address: int) -> tuple[Variable, int] | None:
        """The global or static variable that holds this byte, and the byte's offset in it."""
        return _holder(self.globals, address)

    def thread_local_at(self, offset: int) -> tuple[Variable, int] | None:
        """The same for a byte of the block that holds one thread's `_Thread_local` variables."""
        return _holder(self.thread_locals, offset)

    def local_at(self, pc: int, frame_offset: int) -> tuple[Variable, int] | None:
        """The same for a byte of the frame that is at `pc`, counted from its frame pointer."""
        function = self._function(pc)
        holders = [
            local
            for local in (function.locals if function else ())
            if 0 <= frame_offset - local.frame_offset < local.variable.type.size
        ]
        # Blocks share slots, so prefer the variable that is in scope.
        holders = [local for local in holders if pc in local.scope] or holders
        if not holders:
            return None
        return holders[-1].variable, frame_offset - holders[-1].frame_offset

    def _function(self, address: int) -> Function | None:
        index = bisect_right(self.functions, address, key=attrgetter("start"))
        if index and address < self.functions[index - 1].end:
            return self.functions[index - 1]
        return None


def _holder(
    variables: tuple[tuple[int, int, Variable], ...], address: int
) -> tuple[Variable, int] | None:
    if index := bisect_right(variables, address, key=itemgetter(0)):
        start, size, variable = variables[index - 1]
        if address < start + size:
            return variable, address - start
    return None
