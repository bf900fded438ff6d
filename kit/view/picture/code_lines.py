"""Source code as coloured lines of a given number of columns."""

import keyword
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from kit.trace.source import Source
from kit.view.picture.lettering import Span, Tone, columns_of

_C_KEYWORDS = (
    "_Atomic _Thread_local auto bool break case catch char class const continue default delete do "
    "double else enum extern false float for goto if inline int long namespace new nullptr NULL "
    "return short signed sizeof static struct switch template this thread_local throw true try "
    "typedef union unsigned using void volatile while"
)
_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_SYNTAX = {
    "c": (r"//[^\n]*|/\*.*?\*/", _QUOTED, _C_KEYWORDS.split()),
    "python": (r"#[^\n]*", rf"\"{{3}}.*?\"{{3}}|'{{3}}.*?'{{3}}|{_QUOTED}", keyword.kwlist),
}
_TOKENS = {
    language: re.compile(rf"({comment})|({text}|\b\d[\w.]*)|\b({'|'.join(words)})\b", re.DOTALL)
    for language, (comment, text, words) in _SYNTAX.items()
}
_TONES = (Tone.MUTED, Tone.LITERAL, Tone.KEYWORD)  # of the groups above
_HANGING = 4  # columns by which the rest of a wrapped line is indented


@lru_cache(maxsize=16)
def coloured(source: Source) -> list[tuple[str, list[Tone]]]:
    """Each line, with a tone for each character. Indents are halved, since columns are scarce."""
    text = source.text.rstrip().expandtabs(4)
    tones = [Tone.PLAIN] * len(text)
    for token in _TOKENS[source.language].finditer(text):
        tones[token.start() : token.end()] = [_TONES[(token.lastindex or 1) - 1]] * len(token[0])
    lines, start = [], 0
    for line in text.split("\n"):
        kept = slice((len(line) - len(line.lstrip())) // 2, len(line.rstrip()))
        lines.append((line[kept], tones[start : start + len(line)][kept]))
        start += len(line) + 1
    return lines


@lru_cache(maxsize=2048)
def rows_of(
    source: Source, number: int, margin: int, columns: int, most: int
) -> tuple[tuple[Span, ...], ...]:
    """A line, less its margin, wrapped over at most `most` rows. A cut is marked with "…"."""
    text, tones = coloured(source)[number - 1]
    start = len(text) - len(text.lstrip())
    indent = min(max(start - margin, 0), columns // 3)
    rows: list[tuple[Span, ...]] = []
    while start < len(text) or not rows:
        lead = indent + _HANGING * bool(rows)
        end = start + _fitting(text[start:], columns - lead)
        is_cut = end < len(text) and len(rows) == most - 1
        if end < len(text):
            end = start + _break(text[start:], columns - lead - 2 * is_cut)
        piece = text[start:end].rstrip()
        cut = [Span(" …", Tone.MUTED)] * is_cut
        rows.append((Span(" " * lead), *_spans(piece, tones[start:end]), *cut))
        start = len(text) if is_cut else len(text) - len(text[end:].lstrip())
    return tuple(rows)


def _fitting(text: str, columns: int) -> int:
    length = min(len(text), columns)
    while columns_of(text[:length]) > columns:
        length -= 1
    return length


def _break(text: str, columns: int) -> int:
    """At a space if there is one late enough, and otherwise between two names."""
    length = _fitting(text, columns)
    for joint in (r"(?= )", r"(?<=[(\[{,.>=])", r"\b"):
        ends = [each.start() for each in re.finditer(joint, text[: length + 1])]
        if ends := [end for end in ends if length // 2 < end <= length]:
            return ends[-1]
    return length


def _spans(text: str, tones: list[Tone]) -> Iterator[Span]:
    for tone, run in groupby(zip(text, tones, strict=False), key=lambda pair: pair[1]):
        yield Span("".join(character for character, _ in run), tone)
