"""A picture as plain shapes, which both plotly and SVG can draw.

A scene is laid out `WIDTH` pixels wide, with y running down. Plotly stretches x to fit the
notebook and leaves text its size, so what fits here fits at any greater width. On a phone, the
panels are stacked.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntFlag
from typing import Literal

from kit.view.picture.lettering import Line

WIDTH = 652  # what JupyterLab leaves of a window of 1024, with its file browser open
WIDE_WIDTH = 900
SOURCE_WIDTH = 356  # also the width of the stacked picture
NAMES_WIDTH = 146  # of the timeline's left column
GAP = 6


class Size(IntFlag):
    """The widths at which a pen's shapes are shown. player.js knows these numbers."""

    PHONE = 1
    NARROW = 2
    WIDE = 4
    DESK = NARROW | WIDE
    ANY = PHONE | DESK


type Point = tuple[float, float]


@dataclass(frozen=True)
class Fill:
    colour: str
    outline: str | None = None
    hatch: str | None = None  # the colour of its stripes
    sizes: Size = Size.ANY


@dataclass(frozen=True)
class Stroke:
    colour: str
    width: float = 1
    dashed: bool = False
    arrow: bool = False  # an arrow has exactly two points
    sizes: Size = Size.ANY


@dataclass(frozen=True)
class Mark:
    symbol: Literal["circle", "circle-open", "diamond", "x"]
    colour: str
    size: int
    sizes: Size = Size.ANY


@dataclass(frozen=True)
class Font:
    """`role` keeps apart texts that change at different times, as a frame stores only changes."""

    role: str
    size: int = 12
    align: Literal["start", "middle", "end"] = "start"
    mono: bool = False
    sizes: Size = Size.ANY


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

    def moved(self, place: Callable[[Point], Point]) -> "Scene":
        return Scene(
            {
                pen: [Shape(tuple(map(place, each.points)), each.lines) for each in shapes]
                for pen, shapes in self.shapes.items()
            }
        )


@dataclass(frozen=True)
class Stacking:
    """Where each part of a scene goes on a phone. The rest, which is the caption, is left out."""

    moves: tuple[tuple[Box, Box], ...]
    height: int

    @classmethod
    def of(cls, top: float, bottom: float, height: float) -> "Stacking":
        """For panels that reach from `top` to `bottom`, with the timeline under them."""
        top, bottom = round(top), round(bottom)
        tall = bottom - top
        second, third, end = tall + GAP, 2 * tall + GAP, round(tall + GAP + height - top)
        moves = (
            (Box(0, top, SOURCE_WIDTH, bottom), Box(0, 0, SOURCE_WIDTH, tall)),
            (Box(SOURCE_WIDTH + GAP, top, WIDTH, bottom), Box(0, second, SOURCE_WIDTH, third)),
            (Box(0, bottom, NAMES_WIDTH, height), Box(0, third, NAMES_WIDTH, end)),
            (Box(NAMES_WIDTH, bottom, WIDTH, height), Box(NAMES_WIDTH, third, SOURCE_WIDTH, end)),
        )
        return cls(moves, end)

    def place(self, point: Point) -> Point:
        x, y = point
        for old, new in self.moves:
            if old.left <= x <= old.right and old.top <= y <= old.bottom:
                x = new.left + (x - old.left) * new.width / old.width
                return round(x), y - old.top + new.top
        return point


def painting_order(scenes: Sequence[Scene]) -> list[Pen]:
    pens = dict.fromkeys(pen for scene in scenes for pen in scene.shapes)
    return sorted(pens, key=lambda pen: (Fill, Stroke, Mark, Font).index(type(pen)))
