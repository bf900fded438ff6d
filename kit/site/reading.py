"""Where to read about a failure's pattern, for the page of `kit check --html`."""

from html import escape

from kit.patterns.match import Match
from kit.patterns.pages import sections
from kit.site import prose
from kit.site.content import Content
from kit.view.markup import details, element

_DESIGNS = "Safe designs"


def further_reading(match: Match) -> str:
    """The links lead to this machine's files, so the designs are also there for other readers."""
    pattern = match.pattern
    links = [(f"The pattern: {pattern.title}", pattern.path)]
    links += ((each.title, each.notebook) for each in pattern.lessons[:1])
    anchors = (f'<a href="{escape(path.as_uri())}">{escape(title)}</a>' for title, path in links)
    designs = Content()
    designs.add(prose.markdown(sections(pattern.markdown)[_DESIGNS]))
    folded = designs.html(lambda link: link if link.startswith("https:") else None)
    return element("p", " · ".join(anchors)) + details(_DESIGNS, folded)
