"""The text in a picture: how it looks, how wide it is, and how it is cut to fit."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

LEADING = 1.3  # plotly's line height, which cannot be set


class Tone(Enum):
    PLAIN = auto()
    MUTED = auto()
    ALARM = auto()
    ACCENT = auto()


@dataclass(frozen=True)
class Span:
    text: str
    tone: Tone = Tone.PLAIN
    bold: bool = False


type Line = Sequence[Span]


def text_width(text: str, size: float) -> float:
    """A slightly generous estimate for Helvetica, which covers its bold too."""
    return size * sum(map(_advance, text))


def fit(text: str, room: float, size: float) -> str:
    """Cut from the middle: `worker-17` and `table.rows[3].lock` are told apart by their ends."""
    if text_width(text, size) <= room:
        return text
    half = (room - size) / 2
    head = text[: _fitting(text, half, size)]
    tail = _fitting(text[::-1], room - size - text_width(head, size), size)
    return f"{head}…{text[len(text) - tail :]}"


def wrap(text: str, room: float, size: float, most: int) -> list[str]:
    def lines(rest: str) -> Iterator[str]:
        for _ in range(most - 1):
            length = _fitting(rest, room, size)
            if length == len(rest):
                break
            cut = _break(rest, length, room, size)
            yield rest[:cut]
            rest = rest[cut:].lstrip()
        yield fit(rest, room, size)

    return list(lines(" ".join(text.split())))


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
    if character in " .,:;!|'()[]-/ijlftI":
        return 0.32
    if character in "mwMW%@…→←" or unicodedata.east_asian_width(character) in "WF":
        return 0.95
    return 0.73 if character.isupper() else 0.58
