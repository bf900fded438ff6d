"""Chooses the lines of a program, an excerpt or a diff. Each keeps its own source's number."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import PurePosixPath

from kit.base.errors import KitError
from kit.program.source.chunk import Role, names_of
from kit.program.source.highlight import Row, as_html, as_text
from kit.program.source.languages import parse_file
from kit.program.source.program import File, Piece, Program
from kit.trace.source import readable

_CONTEXT = 3


@dataclass(frozen=True, repr=False)
class Listing:
    """Lines of C that display themselves. None stands for lines left out."""

    rows: tuple[Row | None, ...]

    def __repr__(self) -> str:
        return as_text(self.rows) or "No difference."

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        bundle = {"text/plain": repr(self)}
        return {**bundle, "text/html": as_html(self.rows)} if self.rows else bundle


def whole(program: Program) -> Listing:
    return Listing(tuple(_rows(piece for file in program.files for piece in file.pieces)))


def excerpt(program: Program, names: Sequence[str]) -> Listing:
    chunks = [chunk for file in program.files for chunk in parse_file(file)]
    definitions = [chunk for chunk in chunks if chunk.role is not Role.DECLARATION]
    rows: list[Row | None] = []
    shown = set()
    files = {PurePosixPath(file.path).name: file for file in program.files}
    files |= {file.path: file for file in program.files}
    for name in names:
        if name in files:
            rows += [*([None] if rows else []), *_rows(files[name].pieces)]
            continue
        spellings = {name, f"struct {name}", f"union {name}", f"enum {name}"}
        found = [chunk for chunk in definitions if chunk.names & spellings]
        if not found:
            known = readable(", ".join(sorted(names_of(definitions))))
            raise KitError(f"The snippet does not define {name!r}. It defines: {known}.")
        for chunk in found:
            if chunk not in shown:
                shown.add(chunk)
                part = list(_rows([chunk.piece]))
                last = rows[-1] if rows else None
                if last and (last.source, last.number + 1) != (part[0].source, part[0].number):
                    rows.append(None)
                rows += part
    return Listing(tuple(rows))


def difference(before: Program, after: Program) -> Listing:
    old_files = {file.path: file for file in before.files}
    new_files = {file.path: file for file in after.files}
    if len(old_files) == len(new_files) == 1:
        new_files = dict(zip(old_files, new_files.values(), strict=True))
    rows: list[Row | None] = []
    for path in old_files | new_files:
        for hunk in _hunks(old_files.get(path), new_files.get(path)):
            rows += [None, *hunk]
    return Listing(tuple(rows[1:]))


def _hunks(before: File | None, after: File | None) -> Iterator[list[Row]]:
    """Changed lines, with context from the definitions that they are in and from no other."""
    old, new = (list(_rows(file.pieces if file else ())) for file in (before, after))
    texts = ([row.text for row in side] for side in (old, new))
    matcher = SequenceMatcher(None, next(texts), next(texts), autojunk=False)
    changes = [opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    if not changes:
        return
    was_touched = _touched(before, (row for _, i, j, _, _ in changes for row in old[i:j]))
    is_touched = _touched(after, (row for _, _, _, i, j in changes for row in new[i:j]))
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        hunk: list[Row | None] = []
        for operation, old_start, old_end, new_start, new_end in group:
            if operation == "equal":
                for was, row in zip(old[old_start:old_end], new[new_start:new_end], strict=True):
                    near = _place(was) in was_touched or _place(row) in is_touched
                    hunk.append(row if near or not row.text.strip() else None)
            else:
                hunk += (replace(row, sign="-") for row in old[old_start:old_end])
                hunk += (replace(row, sign="+") for row in new[new_start:new_end])
        for _, run in groupby(hunk, key=lambda row: row is None):
            rows = [row for row in run if row]
            if any(row.sign in ("+", "-") for row in rows):
                filled = [n for n, row in enumerate(rows) if row.text.strip() or row.sign.strip()]
                yield rows[filled[0] : filled[-1] + 1]


def _touched(file: File | None, changed: Iterable[Row]) -> set[tuple[str, int]]:
    """Every line of the definitions that have one of the `changed` lines."""
    places = {_place(row) for row in changed if row.text.strip()}
    touched: set[tuple[str, int]] = set()
    for chunk in parse_file(file) if file else ():
        lines = {(chunk.piece.source, number) for number, _ in chunk.piece.rows()}
        touched |= lines if lines & places else set()
    return touched


def _place(row: Row) -> tuple[str, int]:
    return row.source, row.number


def _rows(pieces: Iterable[Piece]) -> Iterator[Row]:
    for piece in pieces:
        shown = replace(piece, text=readable(piece.text))
        yield from (Row(piece.source, number, text, shown) for number, text in shown.rows())
