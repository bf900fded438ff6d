"""C as HTML. Every style is inline, since JupyterLab strips style sheets from untrusted output."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from pygments.lexers.c_cpp import CLexer
from pygments.token import Token

# Mid-tones, each with a contrast of at least 4:1 on both white and JupyterLab's dark background.
_STYLES = (
    (Token.Comment.Preproc, "color:#b05ccf"),
    (Token.Comment.PreprocFile, "color:#b8691f"),
    (Token.Comment, "color:#6b8080;font-style:italic"),
    (Token.Keyword.Type, "color:#16898f"),
    (Token.Keyword, "color:#3a7be0"),
    (Token.Name.Function, "font-weight:bold"),
    (Token.Name.Builtin, "color:#3a7be0"),
    (Token.Literal, "color:#b8691f"),
)
_MUTED = "color:#7a7a7a"
_CHANGES = {
    "+": "background-color:rgba(46,160,67,0.16)",
    "-": "background-color:rgba(248,81,73,0.16)",
}
_BLOCK = "margin:0;padding:0;line-height:1.4;white-space:pre-wrap;font-size:13px"


@dataclass(frozen=True)
class Row:
    source: str
    number: int
    text: str
    html: str
    sign: str = ""  # "+" or "-" in a diff


def highlighted(text: str) -> list[str]:
    """The HTML of each line."""
    lines = [""]
    for token, value in CLexer(stripnl=False).get_tokens(text):
        style = next((style for kind, style in _STYLES if token in kind), "")
        for index, part in enumerate(value.split("\n")):
            if index:
                lines.append("")
            lines[-1] += _span(style, part) if style and part.strip() else escape(part)
    return lines


def as_html(rows: Sequence[Row | str]) -> str:
    is_diff = any(isinstance(row, Row) and row.sign for row in rows)
    lines = []
    for row in rows:
        if isinstance(row, str):
            style = f"{_MUTED};margin-top:4px;border-bottom:1px solid rgba(128,128,128,0.4)"
            lines.append(f'<div style="{style}">{escape(row)}</div>' if row else "<div> </div>")
            continue
        change = f' style="{_CHANGES[row.sign]}"' if row.sign else ""
        sign = f"{row.sign:2}" if is_diff else ""
        lines.append(f"<div{change}>{_span(_MUTED, f'{row.number:4}')}  {sign}{row.html}</div>")
    # MathJax leaves <pre> alone, so a dollar sign in the C stays a dollar sign.
    return f'<pre style="{_BLOCK}">{"".join(lines)}</pre>'


def _span(style: str, text: str) -> str:
    return f'<span style="{style}">{escape(text)}</span>'
