"""One top-level item of a C file, and the edits that splicing makes to one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

from kit.program.source.program import Piece, code_only, reads_as_cxx

_MENTION = re.compile(r"(\.|->)?\s*\b(?:(struct|union|enum)\s+)?([^\W\d]\w*)(?=([\s(]*\*)?)")


class Role(Enum):
    FILLER = auto()  # blank lines, and comments that stand alone
    INCLUDE = auto()
    IF = auto()
    ELSE = auto()
    ENDIF = auto()
    OPEN = auto()  # of a namespace or an `extern "C"` block
    CLOSE = auto()
    PRAGMA = auto()
    MACRO = auto()
    ALIAS = auto()  # a typedef with no body, which may come before the struct that it names
    TYPE = auto()
    VARIABLE = auto()
    FUNCTION = auto()
    DECLARATION = auto()  # a prototype or an extern
    OTHER = auto()


@dataclass(frozen=True)
class Item:
    """A declarator or an enumerator: one of a comma-separated list in a chunk's text."""

    name: str
    start: int
    end: int
    has_value: bool


@dataclass(frozen=True)
class Block:
    """A namespace or an `extern "C"` block. Two with the same head are one."""

    head: str
    opening: Piece = field(compare=False)
    closing: Piece = field(compare=False)

    @property
    def is_linkage(self) -> bool:
        return self.head.startswith("extern")


@dataclass(frozen=True, eq=False)
class Chunk:
    """Names are spelt as in C, so a tag is "struct entry". Offsets count in `piece.text`."""

    piece: Piece
    role: Role
    declarators: tuple[Item, ...] = ()
    enumerators: tuple[Item, ...] = ()
    tag: str | None = None  # of the struct, union or enum whose body is here
    body: tuple[int, int] | None = None  # of that type, or of the function
    whole_names: frozenset[str] = frozenset()  # names that cannot be cut out one by one
    fields: frozenset[str] = frozenset()  # words that here name only members
    variables: frozenset[str] = frozenset()  # a function's own, which hide any outer name
    within: tuple[Block, ...] = ()

    @cached_property
    def names(self) -> frozenset[str]:
        listed = (item.name for item in (*self.declarators, *self.enumerators))
        return self.whole_names.union(listed, [self.tag] if self.tag else [])

    @cached_property
    def code(self) -> str:
        return code_only(self.piece.text)

    @cached_property
    def mentions(self) -> dict[str, bool]:
        """Each name that is used, in order, and whether it is only ever pointed to."""
        found: dict[str, bool] = {}
        is_cxx = reads_as_cxx(self.piece)
        for member, keyword, word, star in _MENTION.findall(self.code):
            if not member and word not in self.fields and self.role is not Role.INCLUDE:
                name = word if is_cxx else f"{keyword} {word}".strip()
                found[name] = found.get(name, True) and bool(star)
        return found

    def prototype(self) -> Chunk | None:
        """A declaration of this function, at the function's own lines."""
        if self.role is not Role.FUNCTION or not self.body:
            return None
        head = self.code[: self.body[0]].rstrip()
        if not head.endswith(")") or "#" in head:  # old-style, or different in each branch
            return None
        if reads_as_cxx(self.piece) and ("=" in head or any("::" in name for name in self.names)):
            return None  # neither a default argument nor a member may be declared again
        start = len(head) - len(head.lstrip())
        line = self.piece.line + head.count("\n", 0, start)
        piece = Piece(self.piece.source, line, self.piece.text[start : len(head)] + ";\n")
        return Chunk(piece, Role.DECLARATION, whole_names=self.names, within=self.within)

    def without(self, names: frozenset[str]) -> Piece | None:
        """What is left once these names are defined elsewhere, as `b` is of `int a, b;`."""
        keeps_declarator = any(item.name not in names for item in self.declarators)
        kept_values = [item for item in self.enumerators if item.name not in names]
        cuts = self._list_cuts(self.declarators, names)
        if self.whole_names:
            return None
        if self.tag in names and self.body:
            return self._cut([*cuts, self.body]) if keeps_declarator else None
        if len(kept_values) < len(self.enumerators):
            # Cutting one enumerator would renumber those that have no value of their own.
            if cuts or not kept_values or not all(item.has_value for item in kept_values):
                return None
            return self._cut(self._list_cuts(self.enumerators, names))
        return self._cut(cuts) if keeps_declarator or self.tag else None

    def _list_cuts(self, items: tuple[Item, ...], names: frozenset[str]) -> list[tuple[int, int]]:
        kept = [index for index, item in enumerate(items) if item.name not in names]
        last_kept = kept[-1] if kept else -1
        return [
            (item.start, items[index + 1].start)
            if index < last_kept
            else (items[index - 1].end if index else item.start, item.end)
            for index, item in enumerate(items)
            if item.name in names
        ]

    def _cut(self, spans: list[tuple[int, int]]) -> Piece:
        text = self.piece.text
        for start, end in sorted(spans, reverse=True):
            text = text[:start] + "\n" * text.count("\n", start, end) + text[end:]
        return replace(self.piece, text=text)


def names_of(chunks: Iterable[Chunk]) -> frozenset[str]:
    return frozenset(name for chunk in chunks for name in chunk.names)
