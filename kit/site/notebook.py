"""A notebook's cells and their stored outputs as a page's body. Nothing is run."""

import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from nbformat.validator import iter_validate

from kit.base.errors import KitError
from kit.program.source.files import read_notebook_text
from kit.site import prose
from kit.site.content import Content
from kit.view.picture.animation import PLOTLY_TYPE
from kit.view.picture.player import player, svg_address

type Cell = Mapping[str, Any]
type Output = Mapping[str, Any]

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_MAGIC = re.compile(r"%%(c|cpp|py)\b.*\n")
_PICTURES = ("image/png", "image/jpeg", "image/gif")


def read_cells(path: Path) -> list[Cell]:
    text = read_notebook_text(path)
    try:
        notebook = nbformat.reader.reads(text)  # type: ignore[no-untyped-call]
        notebook = nbformat.convert(notebook, 4)  # type: ignore[no-untyped-call]
        # Editors add keys of their own, which do no harm here.
        problems = iter_validate(notebook, relax_add_props=True)  # type: ignore[no-untyped-call]
        problem = next(problems, None)
    except Exception as error:  # nbformat raises all sorts, even ImportError for an odd version
        problem = error
    if problem and "'id' is a required" not in str(problem):
        raise KitError(f"{path} is not a valid notebook: {str(problem).partition('\n')[0][:200]}")
    return [cell for cell in notebook.cells if cell.source.strip()]


def is_run(cells: list[Cell]) -> bool:
    return all(cell.get("execution_count") for cell in cells if cell["cell_type"] == "code")


def add_prose(content: Content, cell: Cell) -> None:
    content.add(prose.markdown(_with_attachments(cell)))


def add_source(content: Content, text: str) -> None:
    """A magic's own line is left out, as it means nothing without a kernel."""
    magic = _MAGIC.match(text)
    code, language = (text[magic.end() :], magic[1]) if magic else (text, "python")
    content.add(prose.code(code, language), "input")


def _with_attachments(cell: Cell) -> str:
    text: str = cell["source"]
    for name, bundle in cell.get("attachments", {}).items():
        text = text.replace(f"attachment:{name}", _picture_address(bundle) or name)
    return text


def add_output(content: Content, output: Output) -> None:
    data, traceback = output.get("data", {}), "\n".join(output.get("traceback", ()))
    if isinstance(figure := data.get(PLOTLY_TYPE), dict):
        content.has_figures = True
        content.add_frame(player(figure, data.get("image/svg+xml"), data.get("text/plain", "")))
    elif "text/html" in data:
        is_listing = data["text/html"].startswith("<pre")
        content.add(data["text/html"], "output listing" if is_listing else "output")
    elif "text/markdown" in data:
        content.add(prose.markdown(data["text/markdown"]), "output")
    elif address := _picture_address(data):
        description = escape(data.get("text/plain", ""))
        content.add(f'<img alt="{description}" src="{escape(address)}">', "output")
    elif text := data.get("text/plain") or output.get("text") or traceback:
        content.add(f"<pre>{escape(_COLOUR_CODES.sub('', text).rstrip())}</pre>", "output listing")


def _picture_address(data: Mapping[str, str]) -> str | None:
    if "image/svg+xml" in data:
        return svg_address(data["image/svg+xml"])
    kinds = (kind for kind in _PICTURES if kind in data)
    return next((f"data:{kind};base64,{''.join(data[kind].split())}" for kind in kinds), None)
