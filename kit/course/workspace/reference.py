"""The pattern pages in a working copy, which JupyterLab can open only if they are inside it.

Each becomes a notebook, because a link to a Markdown file opens its source in the editor.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from kit.base import places
from kit.base.storage import refuse_newer, write_atomically
from kit.patterns.pages import guides, patterns
from kit.program.source.files import read_text

_FORMAT = 1
_FOLDER = "patterns"
_RECORD = f"{places.STATE}/reference.json"  # a digest of each file, as the kit wrote it
# Without one, JupyterLab would ask the reader to choose a kernel.
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def relink_lesson(markdown: str) -> str:
    target = r"(\]\(\s*<?|\]: *<?)\.\./data/patterns/([\w-]+)\.md"
    return re.sub(target, rf"\1{_FOLDER}/\2.ipynb", markdown)


def bring_reference(folder: Path) -> None:
    """Renews each file that the learner has not changed."""
    written = _read_record(folder / _RECORD)
    before = dict(written)
    for name, text in _files():
        path = folder / _FOLDER / name
        if os.path.lexists(path):
            present = _text_in(path)
            if present is None or present == text or _digest(present) != written.get(name):
                continue
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _as_notebook(text) if path.suffix == ".ipynb" else text)
        written[name] = _digest(text)
    if written != before:
        record = {"format": _FORMAT, "files": written}
        write_atomically(folder / _RECORD, json.dumps(record, indent=1))


def _files() -> Iterator[tuple[str, str]]:
    every_pattern = patterns().values()
    for page in (*guides(), *every_pattern):
        text = re.sub(r"(\]\([\w-]+)\.md\b", r"\1.ipynb", page.markdown)
        text = text.replace("](../../notebooks/", "](../")
        # The manual is not in the working copy.
        text = re.sub(r"\[([^\]]+)\]\(\.\./\.\./(docs/[^)#]+)[^)]*\)", r"\1 (`\2`)", text)
        yield f"{page.slug}.ipynb", text
    for pattern in every_pattern:
        yield from ((f"{pattern.slug}/{path.name}", read_text(path)) for path in pattern.programs)


def _as_notebook(markdown: str) -> str:
    cell = {"cell_type": "markdown", "id": "page", "metadata": {}, "source": markdown}
    notebook = {"cells": [cell], "metadata": {"kernelspec": KERNEL}}
    return json.dumps({**notebook, "nbformat": 4, "nbformat_minor": 5}, indent=1) + "\n"


def _text_in(path: Path) -> str | None:
    """What a reader sees of the file. JupyterLab's saving it again changes nothing in that."""
    try:
        text = path.read_text("utf-8")
        if path.suffix == ".ipynb":
            return "".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return text


def _read_record(path: Path) -> dict[str, str]:
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    refuse_newer(path, content, _FORMAT)
    match content:
        case {"format": 1, "files": dict(files)}:
            return files
    return {}


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:16]
