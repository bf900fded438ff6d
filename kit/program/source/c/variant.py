"""Reads a variant's text as items that can each be moved to a place of their own."""

import re
from dataclasses import replace

from kit.base.errors import KitError
from kit.program.source.c.blocks import with_blocks
from kit.program.source.c.parse import parse
from kit.program.source.chunk import Chunk, Role, names_of
from kit.program.source.program import Piece, code_only, is_cxx, quoted
from kit.trace.source import Source


def variant_chunks(variant: Source) -> list[Chunk]:
    """The variant's items, with each conditional block as one."""
    _check_closed(variant)
    chunks: list[Chunk] = []
    block: list[Chunk] = []
    depth = 0
    for chunk in with_blocks(parse(Piece(variant.name, 1, variant.code))):
        depth += (chunk.role is Role.IF) - (chunk.role is Role.ENDIF)
        if chunk.role is Role.PRAGMA:
            message = "a variant's definitions move one by one, so a #pragma has no place to go"
            raise _error_at(variant, chunk.piece.line, message)
        if depth < 0:
            raise _error_at(variant, chunk.piece.line, "this #endif has no #if")
        block.append(chunk)
        if depth == 0:
            chunks.append(block[0] if len(block) == 1 else _as_one(block))
            block = []
    if block:
        raise _error_at(variant, block[0].piece.line, "this #if has no #endif")
    chunks = [chunk for chunk in chunks if chunk.role not in (Role.FILLER, Role.OPEN, Role.CLOSE)]
    if not chunks:
        raise KitError(f"{variant.name} defines nothing. A variant holds whole definitions.")
    # An #undef before a #define is not needed, as the old definition goes, and could land after it.
    macros = {name for chunk in chunks if chunk.role is Role.MACRO for name in chunk.names}
    return [chunk for chunk in chunks if chunk.mentions.keys() - macros != {"undef"}]


def _error_at(variant: Source, line: int, message: str) -> KitError:
    report = quoted(variant, line, f"error: {message}")
    return KitError(f"The {'C++' if is_cxx(variant.name) else 'C'} does not compile.\n{report}")


def _as_one(block: list[Chunk]) -> Chunk:
    roles = {chunk.role for chunk in block}
    telling = (Role.VARIABLE, Role.FUNCTION, Role.TYPE, Role.ALIAS, Role.MACRO, Role.INCLUDE)
    return Chunk(
        replace(block[0].piece, text="".join(chunk.piece.text for chunk in block)),
        next((role for role in telling if role in roles), Role.OTHER),
        whole_names=names_of(chunk for chunk in block if chunk.role is not Role.DECLARATION),
        within=block[0].within,
    )


def _check_closed(variant: Source) -> None:
    """The compiler would blame whatever follows an unfinished definition, in another source."""
    code = code_only(variant.text)
    if re.search(r"#\s*el(se|if)", code):  # each branch may open the same brace
        return
    code = re.sub(r"(?m)^[ \t]*#(\\\n|.)*", lambda found: "\n" * found[0].count("\n"), code)
    opened: list[int] = []
    for number, row in enumerate(code.split("\n"), 1):
        for mark in re.findall(r"[{}]|/\*", row):
            if mark == "/*":
                raise _error_at(variant, number, "this comment is never closed")
            if mark == "{":
                opened.append(number)
            elif not opened:
                raise _error_at(variant, number, "this '}' closes nothing")
            else:
                opened.pop()
    if opened:
        raise _error_at(variant, opened[-1], "this '{' is never closed")
    ending = code.rstrip()
    if ending and not ending.endswith((";", ")")):
        *_, last = parse(Piece(variant.name, 1, ending))
        is_function = ending.endswith("}") and "(" in last.code.partition("{")[0]
        if not is_function and last.role is not Role.CLOSE:
            raise _error_at(variant, ending.count("\n") + 1, "expected ';' at the end")
