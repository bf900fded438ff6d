"""The per-user store of built libraries. An entry appears whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kit.trace.errors import KitError
from kit.trace.source import Source

FORMAT = 1
LIBRARY = "snippet.so"
_MANIFEST = "manifest.json"


def cache_folder() -> Path:
    if chosen := os.environ.get("KIT_CACHE"):
        return Path(chosen).expanduser().absolute()
    shared = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (shared if shared.is_absolute() else Path.home() / ".cache") / "postmortem-kit"


def is_whole(entry: Path) -> bool:
    try:
        manifest = json.loads((entry / _MANIFEST).read_bytes())
        return bool(manifest["size"] == (entry / LIBRARY).stat().st_size)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def sources_of(library: Path) -> tuple[Source, ...]:
    try:
        manifest = json.loads(library.with_name(_MANIFEST).read_bytes())
    except (OSError, ValueError):
        raise KitError(f"{library} is not a library that the kit built.") from None
    return tuple(Source(name, "c", text) for name, text in manifest["sources"].items())


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder to build in, on the cache's file system so that `publish` can rename from it."""
    root = cache_folder()
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="building-", dir=root) as folder:
            yield Path(folder).resolve()
    except OSError as error:
        raise KitError(
            f"Cannot write to the build cache {root}: {error.strerror}. "
            "Set KIT_CACHE to a folder that you can write to."
        ) from None


def publish(library: Path, sources: tuple[Source, ...], entry: Path) -> None:
    """Move a library from a scratch folder into `entry`, unless another build got there first."""
    staged = library.with_name("entry")
    staged.mkdir()
    manifest = {
        "format": FORMAT,
        "size": library.stat().st_size,
        "sources": {source.name: source.text for source in sources},
    }
    library.rename(staged / LIBRARY)
    (staged / _MANIFEST).write_text(json.dumps(manifest))
    with suppress(OSError):
        staged.rename(entry)
    if not is_whole(entry):
        # Mend a damaged entry file by file, so that the folder never vanishes under a reader.
        entry.mkdir(exist_ok=True)
        for name in (LIBRARY, _MANIFEST):
            shutil.move(staged / name, entry / name)


def write_atomically(path: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        staged = Path(folder, path.name)
        staged.write_bytes(content)
        staged.replace(path)
