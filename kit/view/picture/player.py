"""A figure in a web page, with controls that work by keyboard and by touch.

player.js draws it, and player.css lays it out. Until then, and with no JavaScript, a still picture
keeps its place.
"""

import base64
import html
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# JupyterLab uses the same two files, and serves only what lies in an extension's folder.
_STATIC = Path(__file__).parents[2] / "widgets/jupyter/labextensions/postmortem-kit/static"
SCRIPT = _STATIC / "player.js"
STYLE = _STATIC / "player.css"

_PLAYER = """\
<figure class="player">
<div class="player-window"><div class="player-stage" role="img" aria-label="{label}">{still}</div>
</div>
<script type="application/json">{data}</script>
</figure>"""


def player(figure: Mapping[str, Any], still: str | None, text: str) -> str:
    """The three arguments are what a notebook stores for a figure: plotly JSON, SVG and text."""
    return _PLAYER.format(
        label="An animation. Its transcript follows." if "frames" in figure else html.escape(text),
        still=f'<img alt="" src="{svg_address(still)}">' if still else "",
        data=json.dumps(figure, separators=(",", ":")).replace("<", "\\u003c"),
    )


def svg_address(svg: str) -> str:
    """For an <img>, in which an SVG can run no script and fetch nothing."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode(errors='replace')).decode()}"
