"""One scene as a still SVG, for readers that do not run plotly."""

import html
import math

from kit.view import markup
from kit.view.picture.lettering import HUES, LEADING, MONO_SCALE, SANS_SCALE, Span, Tone, ink
from kit.view.picture.scene import (
    SOURCE_WIDTH,
    WIDTH,
    Fill,
    Font,
    Mark,
    Pen,
    Point,
    Scene,
    Shape,
    Size,
    Stroke,
    painting_order,
)
from kit.view.wording import printable

_MARGIN = 2
# In an <img>, the picture is its own root, and takes the colour scheme of the page around it.
_STYLE = (
    "svg.kit:root{color-scheme:light dark}"
    f"svg.kit{{color:light-dark(#1C222B,#E4E6EA);fill:currentColor;{SANS_SCALE};"
    "text-rendering:geometricPrecision}"
    f"svg.kit>rect{{fill:light-dark(#fff,#111)}}svg.kit [font-family]{{{MONO_SCALE}}}"
) + "".join(f"svg.kit .t{tone}{{{ink(tone)}}}" for tone in (Tone.MUTED, *HUES))


def svg_picture(scene: Scene, height: int, description: str, size: Size = Size.NARROW) -> str:
    """It brings its own background, for a viewer that has no colour scheme."""
    width = (SOURCE_WIDTH if size is Size.PHONE else WIDTH) + 2 * _MARGIN
    tall = height + 2 * _MARGIN
    pens = (pen for pen in painting_order([scene]) if size in pen.sizes)
    body = "".join(_group(pen, scene.shapes[pen]) for pen in pens)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="kit" width="{width}" height="{tall}" '
        f'role="img" viewBox="0 0 {width} {tall}" font-family="{markup.SANS}" fill="#1C222B">'
        f"<title>{_escape(description)}</title><style>{_STYLE}</style>"
        '<pattern id="kit-hatch" width="4" height="4" patternUnits="userSpaceOnUse" '
        f'patternTransform="rotate(45)"><path d="M2 0V4" stroke="#888" opacity=".45"/>'
        f'</pattern><rect width="{width}" height="{tall}" fill="#fff"/>'
        f'<g transform="translate({_MARGIN} {_MARGIN})">{body}</g></svg>'
    )


def _group(pen: Pen, shapes: list[Shape]) -> str:
    match pen:
        case Fill(colour, outline, hatch):
            path = "".join(_path(*shape.points) + "Z" for shape in shapes)
            fill = f'<path d="{path}" fill="{colour}" stroke="{outline or "none"}"/>'
            return fill + (f'<path d="{path}" fill="url(#kit-hatch)"/>' if hatch else "")
        case Stroke(colour, width, dashed, arrow):
            path = "".join(_path(*shape.points) for shape in shapes)
            dash = ' stroke-dasharray="4 3"' * dashed
            line = f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"{dash}/>'
            if arrow:
                heads = "".join(_arrowhead(*shape.points) for shape in shapes)
                line += f'<path d="{heads}" fill="{colour}"/>'
            return line
        case Mark(symbol, colour, size):
            path = "".join(_mark(pen, shape.points[0]) for shape in shapes)
            if symbol in ("x", "circle-open"):
                width = 3.5 if symbol == "x" else 2
                return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'
            return f'<path d="{path}" fill="{colour}"/>'
        case Font(_, size, align, mono):
            family = f' font-family="{markup.MONO}"' * mono
            texts = "".join(_text(shape, size) for shape in shapes)
            return f'<g font-size="{size}" text-anchor="{align}"{family}>{texts}</g>'


def _path(*points: Point) -> str:
    return "M" + "L".join(f"{round(x, 1):g} {round(y, 1):g}" for x, y in points)


def _arrowhead(tail: Point, head: Point) -> str:
    angle = math.atan2(tail[1] - head[1], tail[0] - head[0])
    barbs = (
        (head[0] + 11 * math.cos(angle + turn), head[1] + 11 * math.sin(angle + turn))
        for turn in (-0.4, 0.4)
    )
    return _path(head, *barbs) + "Z"


def _mark(mark: Mark, centre: Point) -> str:
    (x, y), radius = centre, mark.size / 2
    if mark.symbol == "diamond":
        reach = radius * 1.3
        return _path((x - reach, y), (x, y - reach), (x + reach, y), (x, y + reach)) + "Z"
    if mark.symbol == "x":
        reach = radius * 0.8
        return "".join(_path((x - reach, y - dy), (x + reach, y + dy)) for dy in (reach, -reach))
    arc = f"a{radius:g} {radius:g} 0 1 0"
    return f"{_path((x - radius, y))}{arc} {mark.size} 0{arc} {-mark.size} 0"


def _text(shape: Shape, size: int) -> str:
    x, y = shape.points[0]
    return "".join(
        f'<text x="{x}" y="{y + row * size * LEADING:.1f}" xml:space="preserve">'
        f"{''.join(map(_span, line))}</text>"
        for row, line in enumerate(shape.lines)
    )


def _span(span: Span) -> str:
    style = "" if span.tone is Tone.PLAIN else f' class="t{span.tone}"'
    style += ' font-weight="bold"' * span.bold
    return f"<tspan{style}>{_escape(span.text)}</tspan>" if style else _escape(span.text)


def _escape(text: str) -> str:
    return html.escape(printable(text), quote=False)
