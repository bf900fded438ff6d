"""A page's body, gathered from HTML that others wrote.

Whatever is added is written out afresh from a list of harmless tags, with each element closed. On
the way, headings get their anchors, and the text that is not folded away is kept for the search.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from html import escape
from html.parser import HTMLParser
from itertools import count

_INLINE = frozenset(
    "a abbr b code del em i img ins kbd mark s samp small span strong sub sup u".split()  # noqa: SIM905
)
_HEADINGS = frozenset(f"h{level}" for level in range(1, 7))
_BLOCKS = frozenset(
    "blockquote br caption dd details div dl dt figcaption figure hr li ol p pre summary "  # noqa: SIM905
    "table tbody td tfoot th thead tr ul".split()
)
TAGS = _INLINE | _HEADINGS | _BLOCKS
CONTINUED = 7  # the level of a section that has no heading of its own
_LONGEST_TERM = 3
_VOID = frozenset({"br", "hr", "img"})
_NOT_TEXT = frozenset({"script", "style"})
_ATTRIBUTES = frozenset({"alt", "colspan", "height", "rowspan", "start", "title", "width"})
_LOADS_OR_FLOATS = re.compile(r"url\(|image|position|\\", re.IGNORECASE)
_STYLED_CLASSES = re.compile(r"kit-turn|tok-[\w -]+")


@dataclass
class Section:
    anchor: str = ""
    level: int = 1
    title: str = ""
    text: str = ""
    terms: str = ""  # what it sets in bold, as it would a word that it defines


@dataclass(frozen=True)
class _Link:
    target: str


@dataclass
class Content:
    """`embed` turns an image's address into a data: address, if the image is to be had."""

    embed: Callable[[str], str | None] = lambda _: None
    sections: list[Section] = field(default_factory=lambda: [Section()])
    has_figures: bool = False
    _pieces: list[str | _Link] = field(default_factory=list)

    def add(self, html: str, kind: str = "") -> None:
        """`kind` is the class of a box around it."""
        self._pieces.append(f'<div class="{kind}">' if kind else "")
        cleaner = _Cleaner(self)
        cleaner.feed(html)
        cleaner.close()
        self._pieces.append("</div>\n" if kind else "")

    def add_frame(self, html: str) -> None:
        """The kit's own markup, which is taken as it is and is not searched."""
        self._pieces.append(html)

    @contextmanager
    def box(self, kind: str) -> Iterator[None]:
        self.add_frame(f'<div class="{kind}">' if kind else "")
        yield
        self.add_frame("</div>\n" if kind else "")

    @contextmanager
    def unsearched(self) -> Iterator[None]:
        searched, self.sections = self.sections, [replace(each) for each in self.sections]
        yield
        self.sections = searched

    def go_on_at(self, anchor: str) -> None:
        """A search leads to this anchor for the rest of the section."""
        self.sections.append(Section(anchor, CONTINUED, self.sections[-1].title))

    def html(self, address_of: Callable[[str], str | None]) -> str:
        """A link for which there is no address stays as its text."""

        def written(piece: str | _Link) -> str:
            if isinstance(piece, str):
                return piece
            address = address_of(piece.target)
            return f'<a href="{escape(address)}">' if address else "<a>"

        return "".join(map(written, self._pieces))


def anchor_for(title: str) -> str:
    """As code hosts make them, so that one link to a section serves there and here."""
    return re.sub(r"[^\w -]", "", title.strip().lower()).replace(" ", "-")


class _Cleaner(HTMLParser):
    def __init__(self, content: Content) -> None:
        super().__init__()
        self._pieces, self._sections, self._embed = content._pieces, content.sections, content.embed
        self._open: list[str] = []
        self._heading_at: int | None = None  # the piece that awaits the heading's anchor
        self._is_skipping = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_skipping = tag in _NOT_TEXT
        if tag not in TAGS:
            return
        values = {name: value or "" for name, value in attrs}
        self._part_words(tag)
        if tag == "a":
            self._pieces.append(_Link(values["href"]) if "href" in values else "<a>")
        elif tag == "img":
            self._add_image(values)
        elif tag in _HEADINGS and not self._open:
            self._heading_at = len(self._pieces)
            self._pieces.append("")
            self._sections.append(Section(level=int(tag[1])))
        else:
            scroller = '<div class="scrolls">' if tag == "table" else ""
            self._pieces.append(f"{scroller}<{tag}{_attributes(values)}>")
        if tag not in _VOID:
            self._open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        self._is_skipping = False
        while tag in self._open:
            if self._close_innermost() == tag:
                break

    def handle_data(self, data: str) -> None:
        if self._is_skipping:
            return
        self._pieces.append(escape(data, quote=False))
        if self._heading_at is not None:
            self._sections[-1].title += data
        elif self._open.count("details") <= self._open.count("summary"):
            self._sections[-1].text += data
            if self._open[-1:] == ["strong"] and len(data.split()) <= _LONGEST_TERM:
                self._sections[-1].terms += f" {data}"

    def close(self) -> None:
        super().close()
        while self._open:
            self._close_innermost()

    def _part_words(self, tag: str) -> None:
        section = self._sections[-1]
        if tag in ("td", "th", "li", "summary") and section.text.rstrip()[-1:] not in ".:?·":
            section.text += " ·"
        section.text += "" if tag in _INLINE else " "

    def _close_innermost(self) -> str:
        tag = self._open.pop()
        if self._heading_at is not None and not self._open:
            anchor = self._sections[-1].anchor = self._unused_anchor()
            self._pieces[self._heading_at] = f'<{tag} id="{anchor}">'
            link = f'<a class="anchor" href="#{anchor}" aria-label="Link to this section"></a>'
            self._pieces.append(link)
            self._heading_at = None
        self._pieces.append("</table></div>" if tag == "table" else f"</{tag}>")
        return tag

    def _unused_anchor(self) -> str:
        taken = {section.anchor for section in self._sections}
        stem = anchor_for(self._sections[-1].title) or "section"
        anchors = (f"{stem}-{number}" if number else stem for number in count())
        return next(anchor for anchor in anchors if anchor not in taken)

    def _add_image(self, values: dict[str, str]) -> None:
        source = values.get("src", "")
        if data := source if source.startswith("data:image/") else self._embed(source):
            self._pieces.append(f'<img src="{escape(data)}"{_attributes(values)}>')
        else:
            self._pieces += [_Link(source), escape(values.get("alt") or source), "</a>"]


def _attributes(values: dict[str, str]) -> str:
    return "".join(
        f' {name}="{escape(value)}"'
        for name, value in values.items()
        if name in _ATTRIBUTES
        or (name == "style" and not _LOADS_OR_FLOATS.search(value))
        or (name == "class" and _STYLED_CLASSES.fullmatch(value))
    )
