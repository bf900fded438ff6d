"""Chooses the lines of a program, an excerpt or a diff. Each keeps its own source's number."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from kit.snippet.highlight import Row, as_html, highlighted
from kit.snippet.program import Piece, Program
from kit.trace.errors import KitError

_CONTEXT = 3


@dataclass(frozen=True, repr=False)
class Listing:
    """Lines of C that display themselves. A string among them is a heading."""

    rows: tuple[Row | str, ...]

    def __repr__(self) -> str:
        is_diff = any(isinstance(row, Row) and row.sign for row in self.rows)
        return "\n".join(
            row
            if isinstance(row, str)
            else f"{row.sign:{1 if is_diff else ''}}{row.number:4}  {row.text}".rstrip()
            for row in self.rows
        )

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": as_html(self.rows)}


def whole(program: Program) -> Listing:
    return _headed(_rows(piece for file in program.files for piece in file.pieces))


def excerpt(program: Program, names: Sequence[str]) -> Listing:
    from kit.snippet.chunk import Role, names_of
    from kit.snippet.parse import parse_file

    chunks = [chunk for file in program.files for chunk in parse_file(file)]
    definitions = [chunk for chunk in chunks if chunk.role is not Role.DECLARATION]
    rows: list[Row | str] = []
    shown = set()
    for name in names:
        spellings = {name, f"struct {name}", f"union {name}", f"enum {name}"}
        found = [chunk for chunk in definitions if chunk.names & spellings]
        if not found:
            known = ", ".join(sorted(names_of(definitions)))
            raise KitError(f"The snippet does not define {name!r}. It defines: {known}.")
        for chunk in found:
            if chunk not in shown:
                shown.add(chunk)
                part = list(_rows([chunk.piece]))
                last = rows[-1] if rows else None
                if isinstance(last, Row) and last.number + 1 != part[0].number:
                    rows.append("")
                rows += part
    return _headed(rows)


def difference(before: Program, after: Program) -> Listing:
    old_files = {file.path: file.pieces for file in before.files}
    new_files = {file.path: file.pieces for file in after.files}
    if len(old_files) == len(new_files) == 1:
        new_files = dict(zip(old_files, new_files.values(), strict=True))
    rows: list[Row | str] = []
    for path in old_files | new_files:
        old, new = (list(_rows(files.get(path, ()))) for files in (old_files, new_files))
        texts = ([row.text for row in side] for side in (old, new))
        matcher = SequenceMatcher(None, next(texts), next(texts), autojunk=False)
        for group in matcher.get_grouped_opcodes(_CONTEXT):
            hunk: list[Row] = []
            for operation, old_start, old_end, new_start, new_end in group:
                if operation == "equal":
                    hunk += new[new_start:new_end]
                else:
                    hunk += (replace(row, sign="-") for row in old[old_start:old_end])
                    hunk += (replace(row, sign="+") for row in new[new_start:new_end])
            rows += [_hunk_heading(hunk), *hunk]
    return Listing(tuple(rows) or ("No difference.",))


def _hunk_heading(hunk: list[Row]) -> str:
    sides = (
        (sign, ", ".join(dict.fromkeys(row.source for row in hunk if row.sign == sign)))
        for sign in "-+"
    )
    return "   ".join(f"{sign} {sources}" for sign, sources in sides if sources)


def _rows(pieces: Iterable[Piece]) -> Iterator[Row]:
    for piece in pieces:
        for (number, text), html in zip(piece.rows(), highlighted(piece.text), strict=False):
            yield Row(piece.source, number, text, html)


def _headed(rows: Iterable[Row | str]) -> Listing:
    """Name the source wherever it changes, as the numbers start to count in another text there."""
    result: list[Row | str] = []
    source = None
    for row in rows:
        if isinstance(row, Row) and row.source != source:
            if not row.text.strip():
                result.append("")
                continue
            source = row.source
            result.append(source)
        result.append(row)
    return Listing(tuple(result))
