"""Reads a library's DWARF and symbols into plain data."""

import posixpath
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from elftools.dwarf.dwarf_expr import DWARFExprParser
from elftools.elf.elffile import ELFFile

from kit.snippet.debug_info import DebugInfo, Function, Local, Variable
from kit.snippet.dwarf_types import Entry, TypeReader, attribute, name_of, referred
from kit.trace.source import Location, Source

# Only some releases of pyelftools have type annotations.
_ElfFile: Any = ELFFile
_ExpressionParser: Any = DWARFExprParser

_FRAME_REGISTERS = {"EM_X86_64": 6, "EM_AARCH64": 29}
_TLS_OPERATIONS = ("DW_OP_form_tls_address", "DW_OP_GNU_push_tls_address")


def read_debug_info(library: Path, sources: tuple[Source, ...]) -> DebugInfo:
    with library.open("rb") as stream:
        elf = _ElfFile(stream)
        reader = _Reader(elf)
        symbols = [s for s in elf.get_section_by_name(".dynsym").iter_symbols() if s.name]
        functions = sorted(reader.functions, key=lambda function: function.start)
        return DebugInfo(
            sources=sources,
            lines=_lines(reader.dwarf, functions, sources),
            functions=tuple(functions),
            globals=tuple(reader.globals[address] for address in sorted(reader.globals)),
            thread_locals=tuple(held for _, held in sorted(reader.thread_locals.items())),
            imports=frozenset(
                s.name
                for s in symbols
                if s["st_shndx"] == "SHN_UNDEF" and s["st_info"]["bind"] != "STB_WEAK"
            ),
            exports=frozenset(
                s.name
                for s in symbols
                if s["st_shndx"] != "SHN_UNDEF" and s["st_info"]["type"] == "STT_FUNC"
            )
            - {"_init", "_fini"},
        )


class _Reader:
    """Collects the functions and the variables."""

    def __init__(self, elf: Any) -> None:
        self.dwarf = elf.get_dwarf_info()
        self.functions: list[Function] = []
        self.globals: dict[int, tuple[int, int, Variable]] = {}
        self.thread_locals: dict[int, tuple[int, int, Variable]] = {}
        self._frame_register = _FRAME_REGISTERS.get(elf["e_machine"])
        self._frame_pointers = dict(self._frame_pointer_offsets())
        self._symbol_sizes = {
            symbol["st_value"]: symbol["st_size"]
            for table in elf.iter_sections("SHT_SYMTAB")
            for symbol in table.iter_symbols()
            if symbol["st_size"] and symbol["st_info"]["type"] != "STT_TLS"
        }
        self._parsers = {unit: _ExpressionParser(unit.structs) for unit in self.dwarf.iter_CUs()}
        entries = [entry for unit in self._parsers for entry in unit.get_top_DIE().iter_children()]
        self._types = TypeReader(entries)
        for entry in entries:
            if entry.tag == "DW_TAG_variable":
                self._add_if_global(entry)
            elif entry.tag == "DW_TAG_subprogram" and (code := _code_range(entry)):
                self._add_function(entry, code)

    def _frame_pointer_offsets(self) -> Iterator[tuple[int, int]]:
        """Each function's frame pointer, counted from its canonical frame address.

        A frame pointer points at the slot where its previous value was saved.
        """
        for frame in self.dwarf.EH_CFI_entries() if self.dwarf.has_EH_CFI() else ():
            for row in frame.get_decoded().table if getattr(frame, "cie", None) else ():
                rule = row.get(self._frame_register)
                if rule is not None and rule.type == "OFFSET":
                    yield frame["initial_location"], rule.arg
                    break

    def _operation(self, entry: Entry, name: str) -> tuple[str, int]:
        """A location that is one operation, with its operand. Others cannot be named."""
        expression = attribute(entry, name)
        if isinstance(expression, list):
            operations = self._parsers[entry.cu].parse_expr(expression)
            if len(operations) == 1:
                return operations[0].op_name.removeprefix("DW_OP_"), (*operations[0].args, 0)[0]
            if len(operations) == 2 and operations[1].op_name in _TLS_OPERATIONS:
                return "tls", operations[0].args[0]
        return "", 0

    def _variable(self, entry: Entry) -> Variable:
        declaration = _declaration(entry)
        typed = entry if "DW_AT_type" in entry.attributes else declaration
        return Variable(name_of(declaration), self._types.type_of(typed))

    def _add_if_global(self, entry: Entry) -> None:
        operation, address = self._operation(entry, "location")
        if operation == "addrx":
            address = self.dwarf.get_addr(entry.cu, address)
        if operation in ("addr", "addrx") and (variable := self._variable(entry)).name:
            # An initialised flexible array makes a variable longer than its type.
            size = max(variable.type.size, self._symbol_sizes.get(address, 0))
            if size:
                self.globals[address] = address, size, variable
        elif operation == "tls" and (variable := self._variable(entry)).type.size:
            self.thread_locals[address] = address, variable.type.size, variable

    def _add_function(self, entry: Entry, code: range) -> None:
        base, _ = self._operation(entry, "frame_base")
        # What to add to each kind of location to count it from the frame pointer.
        corrections = {f"breg{self._frame_register}": 0}
        if base == f"reg{self._frame_register}":
            corrections["fbreg"] = 0
        elif base == "call_frame_cfa" and code.start in self._frame_pointers:
            corrections["fbreg"] = -self._frame_pointers[code.start]
        found = []
        for child, scope in _scoped_variables(entry, code):
            self._add_if_global(child)
            operation, offset = self._operation(child, "location")
            if operation in corrections and (variable := self._variable(child)).name:
                found.append(Local(variable, offset + corrections[operation], scope))
        declaration = _declaration(entry)
        parameters = (c for c in entry.iter_children() if c.tag == "DW_TAG_formal_parameter")
        self.functions.append(
            Function(
                name=name_of(declaration),
                start=code.start,
                end=code.stop,
                result=self._types.type_of(declaration),
                parameters=tuple(map(self._variable, parameters)),
                is_prototyped=bool(attribute(declaration, "prototyped")),
                is_static=not attribute(declaration, "external"),
                locals=tuple(found),
            )
        )


def _declaration(entry: Entry) -> Entry:
    return referred(entry, "specification") or referred(entry, "abstract_origin") or entry


def _code_range(entry: Entry) -> range | None:
    start, end = attribute(entry, "low_pc"), attribute(entry, "high_pc")
    if start is None or end is None:
        return None
    is_address = "addr" in entry.attributes["DW_AT_high_pc"].form
    return range(start, end if is_address else start + end)


def _scoped_variables(block: Entry, scope: range) -> Iterator[tuple[Entry, range]]:
    for child in block.iter_children():
        if child.tag in ("DW_TAG_variable", "DW_TAG_formal_parameter"):
            yield child, scope
        elif child.tag in ("DW_TAG_lexical_block", "DW_TAG_inlined_subroutine"):
            yield from _scoped_variables(child, _code_range(child) or scope)


def _lines(
    dwarf: Any, functions: list[Function], sources: tuple[Source, ...]
) -> tuple[tuple[int, Location | None], ...]:
    names = {posixpath.normpath(source.name): source.name for source in sources}
    starts = [function.start for function in functions]
    rows: dict[int, Location | None] = {}
    for unit in dwarf.iter_CUs():
        program = dwarf.line_program_for_CU(unit)
        states = [entry.state for entry in program.get_entries() if entry.state]
        files = {number: names.get(path) for number, path in _file_paths(program)}
        for state in states:
            index = bisect_right(starts, state.address)
            if state.end_sequence:
                rows.setdefault(state.address, None)  # the next unit may start just here
            elif (file := files.get(state.file)) and index:
                if state.line:  # line 0 is glue, which belongs with the line before it
                    rows[state.address] = Location(file, state.line, functions[index - 1].name)
            else:
                rows[state.address] = None
    lines: list[tuple[int, Location | None]] = []
    for address in sorted(rows):
        if not lines or lines[-1][1] != rows[address]:
            lines.append((address, rows[address]))
    return tuple(lines)


def _file_paths(program: Any) -> Iterator[tuple[int, str]]:
    """Each file's number and path. Folder 0 is where the compiler ran."""
    is_modern = program["version"] >= 5
    folders = [b"", *program["include_directory"][1 if is_modern else 0 :]]
    for number, file in enumerate(program["file_entry"], 0 if is_modern else 1):
        path = posixpath.join(folders[file.dir_index], file.name)
        yield number, posixpath.normpath(path.decode(errors="replace"))
