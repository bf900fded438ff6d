"""Reads the user's files. C, with the local headers that it includes, makes a whole program."""

import importlib.util
import os
import re
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import webencodings

from kit.base.errors import KitError
from kit.program.source.languages import CProgram, compiled_program
from kit.program.source.program import MOST_BYTES, File, Piece, check_size, is_python, normalise
from kit.trace.source import Source, readable

# Any directive can name a header: #include, but also __has_include and a macro that is included.
# The line markers of a preprocessed file name headers that it no longer needs.
_DIRECTIVE = re.compile(r"^[ \t]*#(?![ \t]*(?:\d|line\b)).*", re.MULTILINE)
_MOST_NOTEBOOK_BYTES = 200 * 10**6
_HEADER_NAME = re.compile(r'"([^"\n]+)"|<([^<>\n]+)>')


def read_text(path: Path) -> str:
    """The file's text, however an editor saved it."""
    return readable(_decoded(_read_source(path), path))


def read_code(path: Path) -> str:
    """What a snippet is made from. C keeps its bytes, which decide what its strings hold."""
    if not is_python(path.name):
        return _decoded(_read_source(path), path)
    with suppress(KitError):  # only the kit runs a snippet, so Python need not be able to read it
        return read_script(path)
    return read_text(path)


def read_script(path: Path) -> str:
    """Just as Python reads it: in UTF-8, or as its coding line says."""
    try:
        return importlib.util.decode_source(_read_source(path))
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise KitError(
            f"Python would not run {path}, because of its encoding ({error}). Save it as UTF-8, "
            "or name an 8-bit encoding in its first line, as in `# coding: cp1252`."
        ) from None


def read_notebook_text(path: Path) -> str:
    """With its outputs, a notebook is often larger than any source may be."""
    raw = _read_up_to(_MOST_NOTEBOOK_BYTES + 1, path)
    if len(raw) > _MOST_NOTEBOOK_BYTES:
        raise KitError(
            f"{path} is over the limit of {_MOST_NOTEBOOK_BYTES // 10**6} MB for a notebook. "
            "Clear its outputs."
        )
    return readable(_decoded(raw, path))


def _read_up_to(size: int, path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(size)
    except OSError as error:
        raise KitError(f"Cannot read {path}: {error.strerror}.") from None


def _read_source(path: Path) -> bytes:
    raw = _read_up_to(MOST_BYTES + 1, path)
    check_size(str(path), len(raw))
    return raw


def _decoded(raw: bytes, path: Path) -> str:
    """As UTF-8, unless a byte order mark says UTF-16. Any other byte is kept, escaped."""
    with suppress(UnicodeError):  # of broken UTF-16
        text, _ = webencodings.decode(raw, webencodings.UTF8, errors="surrogateescape")
        if "\0" not in text:
            return normalise(text)
    raise KitError(f"{path} is not a text file, or is broken UTF-16. Save it as UTF-8.")


def read_program(
    paths: Sequence[Path], flags: Sequence[str], hardware: Path | None = None
) -> CProgram:
    if not paths:
        raise KitError("A snippet needs at least one C file.")
    if hardware:
        if _absolute(hardware) in map(_absolute, paths):
            raise KitError(f"{hardware} is the hardware, so leave it out of the other files.")
        paths = [*paths, hardware]
    texts = {_absolute(path): read_code(path) for path in paths}
    units = list(texts)
    folders, other_flags = _split_flags(flags)

    def with_headers(roots: list[Path]) -> list[Path]:
        reached = list(roots)
        for includer in reached:  # which grows meanwhile
            for header in _headers(includer, texts[includer], folders, other_flags):
                if header not in texts:
                    texts[header] = read_code(header)
                if header not in reached:
                    reached.append(header)
        return reached

    with_headers(units)
    of_hardware = with_headers(units[-1:]) if hardware else []

    root = Path(os.path.commonpath([*(path.parent for path in texts), *folders]))
    names = {path: readable(_shortest_name(path, list(texts))) for path in texts}
    return compiled_program(
        files=tuple(
            File(
                path.relative_to(root).as_posix(),
                (Piece(names[path], 1, text),),
                is_unit=path in units,
                is_hardware=path in of_hardware,
            )
            for path, text in texts.items()
        ),
        sources=tuple(Source(names[path], "c", text) for path, text in texts.items()),
        flags=(*(f"-I./{folder.relative_to(root)}" for folder in folders), *other_flags),
    )


def _absolute(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _split_flags(flags: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The user's own include folders, and all the other flags."""
    installed = (Path("/usr/include"), Path(sysconfig.get_path("include")).resolve())
    folders: list[Path] = []
    others: list[str] = []
    remaining = iter(flags)
    for flag in remaining:
        if flag[:2] not in ("-I", "-D", "-U"):
            others.append(flag)
            continue
        value = flag[2:] or next(remaining, "")
        if not value:
            raise KitError(f"The flag {flag} needs a value after it.")
        if flag[:2] != "-I":
            others.append(flag[:2] + value)
        elif not (folder := Path(value).resolve()).is_dir():
            raise KitError(f"The include folder {value} does not exist.")
        elif any(folder.is_relative_to(place) for place in installed):
            others.append(f"-I{folder}")
        else:
            folders.append(folder)
    return folders, others


def _headers(includer: Path, text: str, folders: list[Path], flags: list[str]) -> Iterator[Path]:
    for directive in (*_DIRECTIVE.findall(text), *flags):
        for quoted, angled in _HEADER_NAME.findall(directive):
            for folder in [includer.parent, *folders] if quoted else folders:
                candidate = folder / (quoted or angled)
                # os.path.isfile, unlike Path.is_file, accepts a string too long to be a name.
                if os.path.isfile(candidate):  # noqa: PTH113
                    if "include" in directive or candidate.suffix in (".h", ".hpp", ".inc", ".def"):
                        yield _absolute(candidate)
                    break


def _shortest_name(path: Path, everyone: list[Path]) -> str:
    """The file's name, with as many of its folders as it takes to tell it from the others."""
    length = 1
    while sum(other.parts[-length:] == path.parts[-length:] for other in everyone) > 1:
        length += 1
    return "/".join(path.parts[-length:]).lstrip("/")
