"""C as HTML. Every style is inline, since JupyterLab strips style sheets from untrusted output."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from html import escape

from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from kit.program.source.program import Piece, is_python, reads_as_cxx

# Mid-tones, each with a contrast of at least 4:1 on both white and JupyterLab's dark background.
_STYLES = (
    (Token.Comment.Preproc, "color:#ad58cc"),
    (Token.Comment.PreprocFile, "color:#b8691f"),
    (Token.Comment, "color:#6b8080;font-style:italic"),
    (Token.Keyword.Type, "color:#16898f"),
    (Token.Keyword, "color:#3a7be0"),
    (Token.Name.Function, "font-weight:bold"),
    (Token.Name.Builtin, "color:#3a7be0"),
    (Token.Literal, "color:#b8691f"),
)
_MUTED = "color:#7a7a7a"
CHANGES = {
    "+": "background-color:rgba(46,160,67,0.16)",
    "-": "background-color:rgba(248,81,73,0.16)",
}
_BLOCK = "margin:0;padding:0;line-height:1.4;white-space:pre-wrap;font-size:13px"


@dataclass(frozen=True)
class Row:
    source: str
    number: int
    text: str
    piece: Piece  # which it is a line of
    sign: str = ""  # "+" or "-" in a diff

    @property
    def html(self) -> str:
        return _highlighted(self.piece)[self.number - self.piece.line]


@lru_cache(64)  # a lesson compares many variants with one original
def _highlighted(piece: Piece) -> list[str]:
    """The HTML of each line."""
    language = "python" if is_python(piece.source) else "cpp" if reads_as_cxx(piece) else "c"
    lines = [""]
    for token, value in get_lexer_by_name(language, stripnl=False).get_tokens(piece.text):
        style = _style_of(token)
        for index, part in enumerate(value.split("\n")):
            if index:
                lines.append("")
            lines[-1] += _span(style, part) if style and part.strip() else escape(part)
    return lines


@cache
def _style_of(token: tuple[str, ...]) -> str:
    return next((style for kind, style in _STYLES if token[: len(kind)] == kind), "")


def as_text(rows: Sequence[Row | None]) -> str:
    return "\n".join(
        f"{margin}{row.text}".rstrip() if row else margin for margin, row in _with_margins(rows)
    )


def as_html(rows: Sequence[Row | None]) -> str:
    lines = []
    for margin, row in _with_margins(rows):
        tint = CHANGES.get(row.sign, "") if row else ""
        # A hanging indent keeps a wrapped line clear of the margin.
        style = f"padding-left:{len(margin)}ch;text-indent:-{len(margin)}ch;{tint}"
        lines.append(f'<div style="{style}">{_span(_MUTED, margin)}{row.html if row else ""}</div>')
    # MathJax leaves <pre> alone, so a dollar sign in the C stays a dollar sign.
    return f'<pre style="{_BLOCK}">{"".join(lines)}</pre>'


def _with_margins(rows: Sequence[Row | None]) -> Iterator[tuple[str, Row | None]]:
    """Lines from several sources are each marked as a trace marks them: `merged.c:12`."""
    lines = [row for row in rows if row]
    is_mixed = len({row.source for row in lines}) > 1
    places = {row: f"{row.source}:{row.number}" if is_mixed else str(row.number) for row in lines}
    width = max(map(len, places.values()), default=0)
    sign_width = 2 if any(row.sign for row in lines) else 0
    for row in rows:
        place, sign = (places[row], row.sign) if row else ("⋮", "")
        place = place.ljust(width) if is_mixed else place.rjust(width)
        margin = f"{place}  {sign.ljust(sign_width)}"
        yield margin if row else margin.rstrip(), row


def _span(style: str, text: str) -> str:
    return f'<span style="{style}">{escape(text)}</span>'
