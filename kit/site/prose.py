"""Markdown and source code as HTML."""

import re
from collections.abc import Sequence
from html import escape

import pygments
from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

from kit.site.content import TAGS

_TAG = re.compile(r"</?([A-Za-z][^\s/>]*)")


def code(text: str, language: str) -> str:
    return f"<pre><code>{'\n'.join(code_lines(text, language)).strip('\n')}</code></pre>"


def code_lines(text: str, language: str) -> list[str]:
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        lexer = TextLexer()
    spans = pygments.highlight(text, lexer, HtmlFormatter(nowrap=True, classprefix="tok-"))
    return str(spans).rstrip().split("\n")


def markdown(text: str) -> str:
    return str(_PARSER.render(text))


def inline(text: str) -> str:
    """For a summary, which is shown inside a link, and so can hold none of its own."""
    return str(_SUMMARY_PARSER.renderInline(re.sub(r"\[([^\]]+)\]\([^)]*\)", r"\1", text)))


def _raw_html(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    """`<kbd>` is meant as markup, but `<script>` and the `<int>` of a vector are text."""
    raw = tokens[index].content
    return raw if TAGS.issuperset(map(str.lower, _TAG.findall(raw))) else escape(raw)


_PARSER = MarkdownIt("commonmark", {"highlight": lambda text, language, _: code(text, language)})
_PARSER.enable(["table", "strikethrough"])
_PARSER.add_render_rule("html_inline", _raw_html)
_PARSER.add_render_rule("html_block", _raw_html)
_SUMMARY_PARSER = MarkdownIt("zero").enable(["backticks", "emphasis", "escape", "entity"])
