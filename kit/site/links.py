"""Turns links between source files into links between pages."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from kit.site.content import anchor_for
from kit.site.page import Page

_OUTSIDE = ("https://", "http://", "mailto:")


class Links:
    def __init__(self, pages: Sequence[Page]) -> None:
        self._pages = {_tail(page.source): page for page in pages if page.source}
        self.dead: list[tuple[Page, str]] = []

    def address(self, page: Page, target: str) -> str | None:
        """Where a link on `page` leads. None if the site has no such page."""
        if target.lower().startswith(_OUTSIDE):
            return target
        name, _, fragment = map(unquote, target.partition("#"))
        found: Page | None = page
        if name:
            found = self._pages.get(_tail(page.source.parent / name)) if page.source else None
        if found is None:
            self.dead.append((page, target))
            return None
        address = relative(page.address, found.address)
        if not fragment:
            return address
        anchor = anchor_for(fragment)  # JupyterLab's anchors keep their capitals and punctuation
        if any(section.anchor == anchor for section in found.content.sections):
            return f"{address}#{anchor}"
        self.dead.append((page, target))
        return address


def relative(origin: str, address: str) -> str:
    return quote(posixpath.relpath(f"/{address}", posixpath.dirname(f"/{origin}")))


def _tail(path: Path) -> tuple[str, ...]:
    """A team's lesson links to the kit's files as if it were among them, so only the end counts."""
    parts = Path(os.path.normpath(path)).parts
    return parts[-1:] if path.suffix == ".ipynb" else parts[-2:]
