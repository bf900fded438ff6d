"""The pattern pages in a working copy, which JupyterLab can open only if they are inside it."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from kit.catalogue import places
from kit.catalogue.patterns import guides, patterns
from kit.course.folder import write_atomically
from kit.snippet.files import read_text

_FOLDER = "patterns"
_RECORD = f"{places.STATE}/reference.json"  # a digest of each file, as the kit wrote it
# The start of an inline link's target, or of a reference link's.
_TARGET = r"(\]\(\s*<?|^ *\[[^\]\n]+\]: *<?)"


def relink_lesson(markdown: str) -> str:
    return re.sub(rf"{_TARGET}\.\./data/patterns/", rf"\1{_FOLDER}/", markdown, flags=re.MULTILINE)


def bring_reference(folder: Path) -> None:
    """Renews each file that the learner has not changed."""
    written = _read_record(folder / _RECORD)
    before = dict(written)
    for source, text in _files():
        name = source.relative_to(places.PATTERNS).as_posix()
        path = folder / _FOLDER / name
        if os.path.lexists(path):
            present = _digest(path.read_bytes()) if path.is_file() else None
            if present != written.get(name, "") or present == _digest(text.encode()):
                continue
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text)
        written[name] = _digest(text.encode())
    if written != before:
        write_atomically(folder / _RECORD, json.dumps({"format": 1, "files": written}, indent=1))


def _files() -> Iterator[tuple[Path, str]]:
    every_pattern = patterns().values()
    for page in (*guides(), *every_pattern):
        text = page.markdown.replace("](../../notebooks/", "](../")
        # The manual is not in the working copy.
        yield page.path, re.sub(r"\[([^\]]+)\]\(\.\./\.\./(docs/[^)#]+)[^)]*\)", r"\1 (`\2`)", text)
    for pattern in every_pattern:
        yield from ((path, read_text(path)) for path in pattern.programs)


def _read_record(path: Path) -> dict[str, str]:
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    match content:
        case {"format": 1, "files": dict(files)}:
            return files
    return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
