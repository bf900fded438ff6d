"""A storyboard as plotly JSON.

Each pen is one scatter trace, and each frame builds on the one before and holds only what
changed. The figure is a plain dict with no template, so it is the same under any plotly version.
`layout.meta.kit` is for player.js, which puts controls of its own in place of plotly's.
"""

import re
from collections.abc import Iterator
from dataclasses import astuple
from functools import lru_cache
from typing import Any

from kit.view import markup
from kit.view.picture.lettering import MONO_SCALE, SANS_SCALE, Line, Span, Tone, ink
from kit.view.picture.panels import lanes
from kit.view.picture.scene import (
    SOURCE_WIDTH,
    WIDE_WIDTH,
    WIDTH,
    Fill,
    Font,
    Mark,
    Pen,
    Scene,
    Shape,
    Size,
    Stroke,
    painting_order,
)
from kit.view.picture.storyboard import Storyboard
from kit.view.wording import printable

type Json = dict[str, Any]

_CONTROLS = 56
_FRAME_MILLISECONDS = 900
_CLEAR = "rgba(0,0,0,0)"
_GREY = "#737A86"  # legible on light and dark alike
_BLANK = "\u00a0"  # plotly never brings back a label that was once empty
_ALIGN = {"start": "bottom right", "middle": "bottom center", "end": "bottom left"}

# Plotly's colours are fixed, but a span's style is CSS and can follow Lab's theme. The grey is for
# other hosts.
INK_VARIABLE = "--jp-content-font-color1"
_INK = f"fill:var({INK_VARIABLE},{_GREY})"


def plotly_figure(board: Storyboard) -> Json:
    pens = painting_order(board.scenes)
    columns = [list(_states(pen, board.scenes)) for pen in pens]
    states = [list(state) for state in zip(*columns, strict=True)]
    data = [
        _style(pen, max(len(state[number]["x"]) for state in states)) | states[-1][number]
        for number, pen in enumerate(pens)
    ]
    names = [str(index + 1) for index in board.steps]
    return {
        "data": data,
        "layout": _layout(board) | (_controls(names) if len(names) > 1 else {}),
        "frames": _frames(names, states),
        # Not `responsive`: Lab drops the height when it resizes, and the figure would collapse.
        "config": {"displayModeBar": False},
    }


def _states(pen: Pen, scenes: list[Scene]) -> Iterator[Json]:
    """Most pens draw the same from one frame to the next."""
    drawn = None
    data: Json = {}
    for scene in scenes:
        if (shapes := scene.shapes.get(pen, [])) != drawn:
            # An idle font stays where it was, which is less to store.
            is_idle = not shapes and "text" in data
            data = data | {"text": [_BLANK] * len(data["x"])} if is_idle else _data(pen, shapes)
            drawn = shapes
        yield data


def _frames(names: list[str], states: list[list[Json]]) -> list[Json]:
    frames = []
    for position, name in enumerate(names):
        # The first frame must undo any other, so it sets whatever changes at any time.
        others = [states[position - 1]] if position else states
        changes = {}
        for number, fields in enumerate(states[position]):
            changed = {
                key: value
                for key, value in fields.items()
                if any(other[number][key] != value for other in others)
            }
            if changed:
                changes[number] = changed
        frame = {"name": name, "traces": list(changes), "data": list(changes.values())}
        frames.append(frame | ({"baseframe": names[position - 1]} if position else {}))
    return frames


def _data(pen: Pen, shapes: list[Shape]) -> Json:
    # Plotly hides a trace with no points for good, so an idle pen waits outside the picture.
    shapes = shapes or [Shape(((-99, -99),))]
    xs: list[float | None] = []
    ys: list[float | None] = []
    lift = round(0.75 * pen.size) if isinstance(pen, Font) else 0  # from baseline to top
    for shape in shapes:
        points = shape.points
        if isinstance(pen, Fill) and pen.outline:
            points += points[:1]
        if xs and isinstance(pen, Fill | Stroke):
            xs.append(None)
            ys.append(None)
        xs += [x for x, _ in points]
        ys += [y - lift for _, y in points]
    if not isinstance(pen, Font):
        return {"x": xs, "y": ys}
    texts = ["<br>".join(map(_line, shape.lines)) or _BLANK for shape in shapes]
    return {"x": xs, "y": ys, "text": texts}


def _line(line: Line) -> str:
    return "".join(_span(span) for span in line if span.text) or _BLANK


@lru_cache(maxsize=4096)
def _span(span: Span) -> str:
    # Besides tags and entities, plotly acts on $TeX$ and %{templates}.
    text = " ".join(printable(span.text).split("\n"))
    text = re.sub(r"[&<>$]|%(?=\{)", lambda match: f"&#{ord(match[0])};", text)
    text = f"<b>{text}</b>" if span.bold else text
    return text if span.tone is Tone.PLAIN else f"<span style='{ink(span.tone)}'>{text}</span>"


def _style(pen: Pen, most_points: int) -> Json:
    style: Json = {"type": "scatter", "hoverinfo": "skip", "mode": "lines"}
    if pen.sizes != Size.ANY:
        style |= {"meta": int(pen.sizes), "visible": Size.NARROW in pen.sizes}
    match pen:
        case Fill(colour, outline, hatch):
            line = {"width": 1, "color": outline} if outline else {"width": 0}
            style |= {"fill": "toself", "fillcolor": colour, "line": line}
            if hatch:
                style["fillpattern"] = {
                    "shape": "/",
                    "size": 6,
                    "fgcolor": hatch,
                    "bgcolor": colour,
                }
        case Stroke(colour, width, dashed, arrow):
            dash = "4px,3px" if dashed else "solid"
            style["line"] = {"color": colour, "width": width, "dash": dash}
            if arrow:
                style["mode"] = "lines+markers"
                style["marker"] = {
                    "symbol": "arrow",
                    "angleref": "previous",
                    "size": [0, 11, 0] * (most_points // 3 + 1),  # tail, head, gap
                    "color": colour,
                    "opacity": 1,
                    "line": {"width": 0},
                }
        case Mark(symbol, colour, size):
            line = {"width": 2 if symbol.endswith("open") else 0}
            marker = {"symbol": symbol, "color": colour, "size": size, "line": line}
            style |= {"mode": "markers", "marker": marker}
        case Font(_, size, align, mono):
            font = {"size": size, "family": markup.MONO} if mono else {"size": size}
            template = f"<span style='{_INK};{MONO_SCALE if mono else SANS_SCALE}'>%{{text}}</span>"
            style |= {"mode": "text", "texttemplate": template, "textposition": _ALIGN[align]}
            style["textfont"] = font
    return style


def _layout(board: Storyboard) -> Json:
    hidden = {"visible": False, "fixedrange": True}
    height = board.height
    player: Json = {"width": WIDTH, "wide": WIDE_WIDTH, "captions": board.captions}
    if stacking := board.stacking:
        moves = [[*astuple(old), *astuple(new)] for old, new in stacking.moves]
        player["phone"] = {"width": SOURCE_WIDTH, "height": stacking.height, "moves": moves}
    return {
        "template": {},
        "meta": {"kit": player},
        "height": height + _CONTROLS,
        "margin": {"l": 2, "r": 2, "t": 0, "b": _CONTROLS, "autoexpand": False},
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "font": {"family": markup.SANS, "color": _GREY},
        "showlegend": False,
        "hovermode": False,
        "dragmode": False,
        "xaxis": hidden | {"range": [0, WIDTH]},
        "yaxis": hidden | {"range": [height, 0]},
    }


def _controls(names: list[str]) -> Json:
    def animate(label: str, frames: list[str | None] | None, **options: Any) -> Json:
        duration = _FRAME_MILLISECONDS if frames is None else 0
        options |= {
            "mode": "immediate",
            "frame": {"duration": duration, "redraw": False},
            "transition": {"duration": 0},
        }
        return {"label": label, "method": "animate", "args": [frames, options]}

    below = {"y": 0, "yanchor": "top", "xanchor": "left"}
    buttons = {
        "type": "buttons",
        "direction": "right",
        "showactive": False,
        "x": 0,
        "pad": {"t": 8},
        "bgcolor": "#E8EBF0",  # plotly lightens a button under the pointer, in any theme
        "font": {"color": "#1C222B", "size": 12},
        # From the first or the last frame, or before any, `fromcurrent` plays from the start.
        "buttons": [animate("Play", None, fromcurrent=True), animate("Pause", [None])],
    }
    slider = {
        "active": len(names) - 1,
        "x": (lanes.LEFT - 8) / WIDTH,
        "len": (lanes.RIGHT - lanes.LEFT + 16) / WIDTH,
        "pad": {"t": 6},
        "currentvalue": {"visible": False},
        "transition": {"duration": 0},
        "bgcolor": "#AEB5C0",
        "bordercolor": _GREY,
        "ticklen": 3,
        "minorticklen": 0,
        "tickcolor": _GREY,
        "font": {"size": 11},
        "steps": [animate(name, [name]) for name in names],
    }
    return {"updatemenus": [below | buttons], "sliders": [below | slider]}
