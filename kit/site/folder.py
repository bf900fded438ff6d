"""Writes the site into a folder that may hold other files, and harms none of them.

A manifest keeps a digest of each file that an export wrote. Only a file that still has that digest
is ever replaced or removed.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from kit.base.errors import KitError
from kit.base.storage import naming_errors, refuse_newer, write_atomically

MANIFEST = ".kit-site.json"
FORMAT = 1

type Digests = dict[str, list[str]]


def write_site(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Returns the files that are no longer part of the site, but were kept as they were edited."""
    with naming_errors(f"export to {folder}"):
        return _update(folder, files)


def _update(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    new = {name: [_digest(data)] for name, data in files.items()}
    old = _read_manifest(folder)
    both = {name: sorted({*old.get(name, ()), *new.get(name, ())}) for name in old | new}
    if taken := [name for name in files if _is_foreign(folder, name, both[name])]:
        raise KitError(
            f"Nothing was written, as the export would overwrite {_listed(taken)} in {folder}, "
            "which it did not write, or which you have changed since. "
            "Move what you want to keep, or choose another folder."
        )
    _write_manifest(folder, both)  # so that the next export can finish an interrupted one
    for name, data in files.items():
        _write(folder / name, data)
    kept = []
    for name in sorted(old.keys() - new.keys()):
        if _is_foreign(folder, name, old[name]):
            kept.append(name)
            continue
        (folder / name).unlink(missing_ok=True)
        for parent in PurePosixPath(name).parents[:-1]:
            with contextlib.suppress(OSError):  # it is not empty
                (folder / parent).rmdir()
    _write_manifest(folder, new)
    return kept


def _is_foreign(folder: Path, name: str, digests: Iterable[str]) -> bool:
    path = folder / name
    parents = [folder / parent for parent in PurePosixPath(name).parents[:-1]]
    if any(each.is_symlink() for each in (path, *parents)) or any(map(Path.is_file, parents)):
        return True
    return path.exists() and not (path.is_file() and _digest(path.read_bytes()) in digests)


def _digest(data: bytes) -> str:
    # git may change the line ends of a site that is committed, which is no edit.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def _read_manifest(folder: Path) -> Digests:
    path = folder / MANIFEST
    if not os.path.lexists(path):
        return {}
    with contextlib.suppress(ValueError):
        content = json.loads(path.read_bytes())
        refuse_newer(path, content, FORMAT)
        match content:
            case {"format": 1, "files": dict(files)} if all(
                isinstance(digests, list) and _is_inside(name) for name, digests in files.items()
            ):
                return files
    raise KitError(f"{path} is damaged. Remove the old site, or choose another folder.")


def _is_inside(name: str) -> bool:
    path = Path(name)
    return bool(path.parts) and not path.anchor and ".." not in path.parts


def _write_manifest(folder: Path, digests: Digests) -> None:
    text = json.dumps({"format": FORMAT, "files": digests}, indent=1, sort_keys=True)
    _write(folder / MANIFEST, text.encode())


def _write(path: Path, data: bytes) -> None:
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
