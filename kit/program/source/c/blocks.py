"""Keeps each C++ definition in its namespace or `extern "C"` block, wherever splicing moves it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from kit.program.source.chunk import Block, Chunk, Role
from kit.program.source.program import Piece

_HAS_LINKAGE = re.compile(r'\s*extern\s*"')


def with_blocks(chunks: list[Chunk]) -> list[Chunk]:
    """The same chunks, each knowing the blocks that it is in."""
    closers: dict[Chunk, Piece] = {}
    opened: list[Chunk] = []
    for chunk in chunks:
        if chunk.role is Role.OPEN:
            opened.append(chunk)
        elif chunk.role is Role.CLOSE and opened:
            closers[opened.pop()] = chunk.piece
    result = []
    within: tuple[Block, ...] = ()
    for chunk in chunks:
        result.append(replace(chunk, within=within) if within else chunk)
        if chunk in closers:
            within = (*within, Block("".join(chunk.code.split()), chunk.piece, closers[chunk]))
        elif chunk.role is Role.CLOSE:
            within = within[:-1]
    return result


def in_place_of(old: Chunk, new: Chunk) -> Chunk:
    """A replacement takes over the blocks and the linkage, so Python can still call it."""
    copy = replace(new, within=old.within)
    was_c = _HAS_LINKAGE.match(old.code) or any(block.is_linkage for block in new.within)
    is_c = _HAS_LINKAGE.match(new.code) or any(block.is_linkage for block in old.within)
    is_function = new.role in (Role.FUNCTION, Role.DECLARATION)
    if not was_c or is_c or not is_function or "static" in new.code.partition("(")[0].split():
        return copy
    start, text = len(new.code) - len(new.code.lstrip()), new.piece.text
    linked = replace(new.piece, text=f'{text[:start]}extern "C" {text[start:]}')
    return replace(copy, piece=linked, body=None)


def pieces_in_blocks(chunks: Iterable[Chunk], added: set[Piece]) -> Iterator[Piece]:
    """Closes and opens blocks round a chunk that stands in others than its own.

    An `added` one that asks for no namespace takes the one in which it is first used.
    """
    current: tuple[Block, ...] = ()
    for chunk in chunks:
        wanted = chunk.within
        if chunk.piece in added and all(block.is_linkage for block in wanted):
            is_directive = chunk.role is Role.INCLUDE
            around = (block for block in current if not block.is_linkage and not is_directive)
            wanted = (*around, *wanted)
        shared = 0
        while shared < min(len(current), len(wanted)) and current[shared] == wanted[shared]:
            shared += 1
        yield from (block.closing for block in reversed(current[shared:]))
        yield from (block.opening for block in wanted[shared:])
        yield chunk.piece
        current = wanted[:-1] if chunk.role is Role.CLOSE else wanted
        if chunk.role is Role.OPEN:
            closing = replace(chunk.piece, text="}\n")
            current = (*wanted, Block("".join(chunk.code.split()), chunk.piece, closing))
    yield from (block.closing for block in reversed(current))
