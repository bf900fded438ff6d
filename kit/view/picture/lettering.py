"""The text in a picture: how it looks, how wide it is, and how it is cut to fit."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

LEADING = 1.3  # plotly's line height, which cannot be set
COLUMN = 0.602  # the width of a monospaced character, as a share of the font's size
# Widths are reckoned for Helvetica and Menlo. This CSS scales any other font to match.
SANS_SCALE = "font-size-adjust:ch-width .556"
MONO_SCALE = f"font-size-adjust:ch-width {COLUMN}"
_ADVANCES = {
    character: advance
    for characters, advance in {
        " .,'|/\\ijlI": 0.29,
        ":;!()[]-`ft": 0.35,
        "r*{}": 0.41,
        '"“”z': 0.52,
        "0123456789_#$acekxyvsJ": 0.56,
        "bdghnopquFLTZ?+<=>~^": 0.61,
        "ABCDEHKNPRSUVXY&": 0.72,
        "GOQw": 0.8,
    }.items()
    for character in characters
}


class Tone(IntEnum):
    PLAIN = auto()
    MUTED = auto()
    ALARM = auto()
    ACCENT = auto()
    KEYWORD = auto()
    LITERAL = auto()


# Each is mixed with the page's own text colour, so that it reads on light and dark alike.
HUES = {
    Tone.ALARM: "#D55E00",
    Tone.ACCENT: "#2B8CCB",
    Tone.KEYWORD: "#A5D",
    Tone.LITERAL: "#097",
}


class Span(NamedTuple):
    text: str
    tone: Tone = Tone.PLAIN
    bold: bool = False


type Line = Sequence[Span]


def ink(tone: Tone) -> str:
    """As CSS."""
    if tone is Tone.MUTED:
        return "fill-opacity:.72"
    return f"fill:color-mix(in srgb,{HUES[tone]} 75%,currentColor)"


@lru_cache(maxsize=4096)
def text_width(text: str, size: float) -> float:
    """An estimate for bold Helvetica, which covers the regular too."""
    return size * sum(map(_advance, text))


def columns_of(text: str) -> int:
    """In a monospaced font, whose wide characters come from another."""
    return len(text) if text.isascii() else len(text) + sum(map(_is_wide, text))


def fit(text: str, room: float, size: float) -> str:
    """Cut from the middle: `worker-17` and `table.rows[3].lock` are told apart by their ends."""
    if text_width(text, size) <= room:
        return text
    half = (room - size) / 2
    head = text[: _fitting(text, half, size)]
    tail = _fitting(text[::-1], room - size - text_width(head, size), size)
    return f"{head}…{text[len(text) - tail :]}"


def wrap(text: str, room: float, size: float, most: int) -> list[str]:
    if text_width(whole := " ".join(text.split()), size) <= room:
        return [whole]

    def lines(rest: str) -> Iterator[str]:
        for _ in range(most - 1):
            length = _fitting(rest, room, size)
            if length == len(rest):
                break
            cut = _break(rest, length, room, size)
            yield rest[:cut]
            rest = rest[cut:].lstrip()
        yield fit(rest, room, size)

    return list(lines(whole))


def _break(text: str, length: int, room: float, size: float) -> int:
    """Between words. A word too long for any line breaks between the parts of its name."""
    space = text.rfind(" ", 0, length + 1)
    if space > 0 and text_width(text[space + 1 :].partition(" ")[0], size) <= room:
        return space
    parts = [joint.end() for joint in re.finditer(r"\.|->", text[:length])]
    if parts and text_width(text[parts[-1] :], size) <= room:
        return parts[-1]
    joints = (joint.end() for joint in re.finditer(r"[ ._,(\[]|->", text[:length]))
    return max((end for end in joints if end > length // 2), default=length)


def _fitting(text: str, room: float, size: float) -> int:
    for length, character in enumerate(text):
        room -= size * _advance(character)
        if room < 0:
            return length
    return len(text)


def _advance(character: str) -> float:
    if advance := _ADVANCES.get(character):
        return advance
    return 0.65 if character.islower() and character < "\u0250" and character != "m" else 1


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"
