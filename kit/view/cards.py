"""HTML for the panels. Styles are inline, so that it also reads well in an untrusted notebook."""

import re

from kit.view.markup import ALARM_TINT, RULE, element, escape

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"  # an output's live form
GOOD_TINT = "rgba(0,158,115,0.2)"
_CODE = re.compile(r"`([^`\n]+)`")


def prose(text: str) -> str:
    """A lesson's text, in which nothing is markup but `code`."""
    parts = map(escape, _CODE.split(text))
    return "".join(element("code", part) if n % 2 else part for n, part in enumerate(parts))


def plain(text: str) -> str:
    """The same text for a button, which cannot hold markup."""
    return " ".join(_CODE.sub(r"\1", text).split())


def block(content: str, tint: str = "transparent") -> str:
    """`content` is HTML already."""
    return element("div", content, f"padding:6px 10px;background-color:{tint}")


def note(heading: str, text: str, tint: str = "transparent") -> str:
    return block(f"{element('b', escape(heading))} {prose(text)}", tint)


def error_note(error: BaseException) -> str:
    heading = "Interrupted." if isinstance(error, KeyboardInterrupt) else f"{type(error).__name__}:"
    message = element("span", escape(str(error)), "white-space:pre-wrap")
    return block(f"{element('b', escape(heading))} {message}", ALARM_TINT)


def card(content: str) -> str:
    frame = f"border:1px solid {RULE};border-radius:6px"
    return element("div", content, f"max-width:766px;padding:10px 14px;line-height:1.5;{frame}")
