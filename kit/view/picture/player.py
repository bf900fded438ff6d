"""A figure in a web page, with controls that work by keyboard and by touch.

player.js draws it, and player.css lays it out. Until then, and with no JavaScript, a still picture
keeps its place.
"""

import base64
import html
import json
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from kit.view.picture.plotly_figure import is_animation, without_controls
from kit.view.picture.scene import WIDTH

SCRIPT = Path(__file__).with_name("player.js")
STYLE = Path(__file__).with_name("player.css")
_DEFAULT_HEIGHT = 450  # plotly's own

_STEPPING = """\
<button type="button" class="player-play">Play</button>
<button type="button" class="player-back" aria-label="Previous step">‹</button>
<button type="button" class="player-on" aria-label="Next step">›</button>
<input type="range" min="0" max="{last}" value="{last}" autocomplete="off" aria-label="Step">"""

_PLAYER = """\
<figure class="player" style="--width:{width};--height:{height}">
<div class="player-window"><div class="player-stage" role="img" aria-label="{label}">{still}</div>
</div>
<div class="player-controls">{stepping}
<button type="button" class="player-zoom">Enlarge</button></div>
<p class="player-caption" aria-live="polite"></p>
<script type="application/json">{data}</script>
</figure>"""


def player(figure: Mapping[str, Any], still: str | None, transcript: str) -> str:
    """The three arguments are what a notebook stores for a figure: plotly JSON, SVG and text."""
    captions, label = [], transcript
    if is_animation(figure):
        figure = without_controls(figure)
        captions = list(_captions([int(frame["name"]) for frame in figure["frames"]], transcript))
        label = "An animation of the run. Its transcript follows."
    height = figure.get("layout", {}).get("height")
    return _PLAYER.format(
        width=WIDTH,
        height=height if isinstance(height, int | float) else _DEFAULT_HEIGHT,
        label=html.escape(label),
        still=f'<img alt="" src="{svg_address(still)}">' if still else "",
        stepping=_STEPPING.format(last=len(captions) - 1) if len(captions) > 1 else "",
        data=json.dumps({"figure": figure, "captions": captions}, separators=(",", ":")).replace(
            "<", "\\u003c"
        ),
    )


def _captions(steps: list[int], transcript: str) -> Iterator[str]:
    """A transcript opens with a line for each step that has a frame, and one for each fold."""
    lines = iter(transcript.split("\n"))
    for previous, step in pairwise([0, *steps]):
        if step > previous + 1:
            next(lines, None)
        yield next(lines, f"{step}.")


def svg_address(svg: str) -> str:
    """For an <img>, in which an SVG can run no script and fetch nothing."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode(errors='replace')).decode()}"
