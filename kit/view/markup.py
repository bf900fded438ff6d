"""HTML that keeps users' text as text, and colours that follow the page's theme."""

import html
import re

from kit.view.landmarks import Landmark
from kit.view.wording import printable

SANS = "Helvetica,Arial,'Liberation Sans',sans-serif"
MONO = "Menlo,Consolas,'DejaVu Sans Mono',monospace"

# Translucent, so that the page's own background and text colour work on them, light or dark.
RULE = "rgba(128,134,145,0.45)"
GREY_TINT = "rgba(128,134,145,0.11)"
ALARM_TINT = "rgba(213,94,0,0.2)"
AMBER_TINT = "rgba(230,159,0,0.22)"
BLUE_TINT = "rgba(60,150,220,0.22)"
TINTS = {
    Landmark.FAILURE: ALARM_TINT,
    Landmark.CAUSE: AMBER_TINT,
    Landmark.RACER: AMBER_TINT,
    Landmark.SEEN: AMBER_TINT,
    Landmark.STALE: AMBER_TINT,
    Landmark.LATE: AMBER_TINT,
    Landmark.MISSED: AMBER_TINT,
    Landmark.PARTING: BLUE_TINT,
}

# From the Okabe-Ito palette.
ALARM = "#D55E00"
AMBER = "#E69F00"
BLUE = "#2B8CCB"
GREEN = "#009E73"
_LOOKS = {True: ("✓", GREEN), False: ("✕", ALARM), None: ("?", AMBER)}


def escape(text: str) -> str:
    # MathJax reads rendered text, but never matches a delimiter across elements.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(printable(text)))


def element(tag: str, content: str, style: str = "") -> str:
    """`content` is HTML already."""
    return f'<{tag} style="{style}">{content}</{tag}>' if style else f"<{tag}>{content}</{tag}>"


def banner(content: str, colour: str) -> str:
    """Sets a finding off from the page. `content` is HTML already."""
    style = f"padding:6px 10px;border-left:5px solid {colour};background-color:{GREY_TINT}"
    return f'<div class="kit-verdict" style="{style}">{content}</div>'


def headline(text: str, has_passed: bool | None) -> str:
    """None is for a search that could not tell."""
    sign, colour = _LOOKS[has_passed]
    return banner(element("b", f"{sign} {escape(text)}"), colour)


def details(summary: str, content: str) -> str:
    return element("details", element("summary", escape(summary), "cursor:pointer") + content)
