"""A picture as plain shapes, which both plotly and SVG can draw.

A scene is laid out `WIDTH` pixels wide, with y running down. Plotly stretches x to fit the
notebook and leaves text its size, so what fits here fits at any greater width.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

WIDTH = 750
SOURCE_WIDTH = 412  # text in a `clipped` font is cut here, so a wider figure shows more of a line
LEADING = 1.3  # plotly's line height, which cannot be set

type Point = tuple[float, float]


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


@dataclass(frozen=True)
class Fill:
    colour: str
    outline: str | None = None
    hatch: str | None = None  # the colour of its stripes


@dataclass(frozen=True)
class Stroke:
    colour: str
    width: float = 1
    dashed: bool = False
    arrow: bool = False  # an arrow has exactly two points


@dataclass(frozen=True)
class Mark:
    symbol: Literal["circle", "circle-open", "diamond", "x"]
    colour: str
    size: int


@dataclass(frozen=True)
class Font:
    """`role` keeps apart texts that change at different times, as a frame stores only changes."""

    role: str
    size: int = 12
    align: Literal["start", "middle", "end"] = "start"
    mono: bool = False
    clipped: bool = False


type Pen = Fill | Stroke | Mark | Font


@dataclass(frozen=True)
class Shape:
    """A polygon, a path, or one point: a mark, or the start of a text's first baseline."""

    points: tuple[Point, ...]
    lines: tuple[Line, ...] = ()


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


@dataclass
class Scene:
    shapes: dict[Pen, list[Shape]] = field(default_factory=dict)

    def draw(self, pen: Pen, *points: Point, lines: Sequence[Line] = ()) -> None:
        rounded = tuple((round(x), round(y)) for x, y in points)
        self.shapes.setdefault(pen, []).append(Shape(rounded, tuple(lines)))

    def box(self, pen: Fill, box: Box) -> None:
        left, top, right, bottom = box.left, box.top, box.right, box.bottom
        self.draw(pen, (left, top), (right, top), (right, bottom), (left, bottom))

    def text(self, font: Font, x: float, baseline: float, *lines: Line) -> None:
        self.draw(font, (x, baseline), lines=lines)


def painting_order(scenes: Sequence[Scene]) -> list[Pen]:
    pens = dict.fromkeys(pen for scene in scenes for pen in scene.shapes)
    return sorted(pens, key=lambda pen: (Fill, Stroke, Mark, Font).index(type(pen)))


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
