"""The pages that are made from Markdown: the patterns with their programs, and the manual."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import replace
from html import escape
from pathlib import Path

from kit.base.places import DOCS, PATTERNS
from kit.patterns import pages
from kit.program.source.files import read_text
from kit.site import prose
from kit.site.content import Content
from kit.site.page import Group, Page, content_beside

_MANUAL = ("install", "course", "check", "reading-a-result", "model", "authoring")
_UNLISTED = ("facilitating",)  # it has every lesson's answers, which a search would then show
_CHECKLIST = (
    "Every pattern's questions on one page. Skip the patterns that your change cannot have."
)
_LANGUAGES = {".h": "c", ".py": "python"}


def reference_pages() -> Iterator[Page]:
    patterns = pages.patterns().values()
    yield _checklist(patterns)
    for guide in pages.guides():
        yield _page("patterns", guide.path, guide.markdown, Group.REVIEW, guide.summary)
    for pattern in patterns:
        page = _page("patterns", pattern.path, pattern.markdown, Group.PATTERNS, pattern.summary)
        yield page
        yield from (_program(path, page) for path in pattern.programs)


def manual_pages() -> Iterator[Page]:
    """Every page, since they link to each other. Those for a new user come first."""
    listed = [DOCS / f"{name}.md" for name in _MANUAL]
    for path in dict.fromkeys([*filter(Path.is_file, listed), *sorted(DOCS.glob("*.md"))]):
        page = _page("manual", path, read_text(path), Group.MANUAL)
        yield replace(page, group=None) if path.stem in _UNLISTED else page


def _rendered(markdown: str, source: Path) -> Content:
    content = content_beside(source)
    content.add(prose.markdown(markdown))
    return content


def _page(folder: str, source: Path, markdown: str, group: Group, summary: str = "") -> Page:
    content = _rendered(markdown, source)
    title = content.sections[1].title
    return Page(f"{folder}/{source.stem}.html", title, content, source, group, summary=summary)


def _checklist(patterns: Iterable[pages.Pattern]) -> Page:
    title, source = "Review checklist", PATTERNS / "checklist"
    command = "`kit checklist PATTERN...` prints them as Markdown for a pull request."
    content = _rendered(f"# {title}\n\n{_CHECKLIST} {command}", source)
    for pattern in patterns:
        links = (
            f"[The smell]({pattern.slug}.md#the-smell) · "
            f"[Safe designs]({pattern.slug}.md#safe-designs) · `{pattern.slug}`"
        )
        content.add(prose.markdown(f"## {pattern.title}\n\n{pattern.summary}"))
        content.add(prose.markdown("\n".join(f"- {each}" for each in pattern.questions)), "ask")
        content.add(prose.markdown(links), "aside")
    return Page(
        "checklist.html", title, content, source, Group.REVIEW, summary=_CHECKLIST, is_digest=True
    )


def _program(path: Path, pattern: Page) -> Page:
    content, title = Content(), f"{pattern.title}: {path.name}"
    content.add(f"<h1>{escape(title)}</h1>")
    name, text = escape(path.name), read_text(path)
    data = base64.b64encode(text.encode()).decode()
    save = f'<a download="{name}" href="data:text/plain;base64,{data}">Save {name}</a>'
    content.add_frame(f"<p>{save} to try it with <code>kit check</code>.</p>")
    language = _LANGUAGES.get(path.suffix, path.suffix[1:])
    content.add(prose.code(text, language))
    address = f"patterns/{path.parent.name}/{path.name}.html"
    return Page(address, title, content, path, parent=pattern)
