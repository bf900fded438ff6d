"""What search.js looks through. It is a script, since a page from file:// cannot fetch JSON."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from kit.site.content import CONTINUED
from kit.site.page import Page

FORMAT = 1


def search_index(pages: Sequence[Page]) -> str:
    entries = [
        {
            "address": quote(page.address) + f"#{section.anchor}" * (section.level > 1),
            "group": f"Lesson {page.number}" if page.number else page.group,
            "page": page.title,
            "heading": section.title.strip() if section.level > 1 else "",
            "terms": section.terms.strip(),
            "text": " ".join(section.text.split()),
        }
        for page in pages
        if page.group
        for section in page.content.sections
        if (section.text.strip() or (section.anchor and section.level != CONTINUED))
        and not (page.is_digest and section.level > 1)
    ]
    return f"window.SEARCH_INDEX = {json.dumps({'format': FORMAT, 'entries': entries})};\n"
