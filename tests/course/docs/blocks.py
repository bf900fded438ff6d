"""The manual's pages, and the blocks of code on them."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

from kit.base.places import DOCS, HOME

README = HOME / "README.md"
PAGES = [README, *sorted(DOCS.glob("*.md"))]


class Block(NamedTuple):
    language: str
    text: str
    file: str | None  # the name that the sentence before it ends with


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page):
    sentence = ""
    for token in tokens(page):
        if token.type == "inline":
            sentence = token.content
        elif token.type in ("fence", "code_block"):
            file = re.search(r"`([^`\s]+\.\w+)`:$", sentence)
            yield Block(token.info, token.content, file and file[1])
            sentence = ""


def code_spans(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [child.content for child in inline if child.type == "code_inline"]
