"""A picture as plain shapes, which both plotly and SVG can draw.

A scene is laid out `WIDTH` pixels wide, with y running down. Plotly stretches x to fit the
notebook and leaves text its size, so what fits here fits at any greater width.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from kit.view.picture.lettering import Line

WIDTH = 750
SOURCE_WIDTH = 412  # text in a `clipped` font is cut here, so a wider figure shows more of a line

type Point = tuple[float, float]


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
