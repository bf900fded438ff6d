"""Applies a variant: its top-level definitions replace or join a program's, by name."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from kit.base.errors import KitError
from kit.program.source.c.arrange import arrange, scopes
from kit.program.source.c.blocks import in_place_of, pieces_in_blocks
from kit.program.source.c.parse import parse, parse_pieces
from kit.program.source.c.variant import variant_chunks
from kit.program.source.chunk import Chunk, Role, names_of
from kit.program.source.program import File, Program, joined
from kit.trace.source import Source

_COPYABLE = (Role.MACRO, Role.ALIAS, Role.TYPE, Role.DECLARATION)  # these make no symbol


@lru_cache(256)  # the grader and the table of lessons load the same incidents again
def splice[P: Program](program: P, variant: Source) -> P:
    incoming = variant_chunks(variant)
    old = {file: parse_pieces(file.pieces) for file in program.files if not file.is_hardware}
    _protect_hardware(incoming, program, names_of(_definitions(chain(*old.values()))), variant)
    _refuse_ambiguity(incoming, old)
    placed: dict[File, list[Chunk]] = {}
    new = set(incoming)
    for file, chunks in old.items():
        placed[file] = _replace(chunks, incoming, new, file.is_unit)
    used = {_identity(chunk) for chunks in placed.values() for chunk in chunks}
    added = _share_out([chunk for chunk in incoming if _identity(chunk) not in used], placed, new)

    files = {file: file for file in program.files}
    for file in old:
        additions = [_spaced(each, variant, new) for each in added[file]]
        pieces = pieces_in_blocks(
            arrange(placed[file], additions, new), {a.piece for a in additions}
        )
        files[file] = replace(file, pieces=joined(pieces))
    return replace(program, files=tuple(files.values()), sources=(*program.sources, variant))


def _identity(chunk: Chunk) -> tuple[str, int, Role, frozenset[str]]:
    return chunk.piece.source, chunk.piece.line, chunk.role, chunk.names


def _definitions(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    return (chunk for chunk in chunks if chunk.role is not Role.DECLARATION)


def _protect_hardware(
    incoming: list[Chunk], program: Program, replaceable: frozenset[str], variant: Source
) -> None:
    """A fix that changed the device would pass without mending the program."""
    for file in program.files:
        if file.is_hardware:
            protected = names_of(_definitions(parse_pieces(file.pieces))) - replaceable
            for chunk in _definitions(incoming):
                if clashes := chunk.names & protected:
                    raise KitError(
                        f"{variant.name} defines {min(clashes)}, which belongs to the hardware "
                        f"stand-in ({file.path}). A variant cannot change the hardware. "
                        "If you meant something new, give it another name."
                    )


def _refuse_ambiguity(incoming: list[Chunk], old: dict[File, list[Chunk]]) -> None:
    for name in sorted(names_of(chunk for chunk in incoming if chunk.role not in _COPYABLE)):
        homes = [
            file.path
            for file, chunks in old.items()
            if any(name in chunk.names and chunk.role not in _COPYABLE for chunk in chunks)
        ]
        if len(homes) > 1:
            raise KitError(
                f"{name} is defined in both {homes[0]} and {homes[1]}, "
                "so a variant cannot say which it replaces. Rename one of them."
            )


def _replace(
    old: list[Chunk], incoming: list[Chunk], new: set[Chunk], is_unit: bool
) -> list[Chunk]:
    """A file's chunks with the replacements in place. Each copy that is made joins `new`."""
    declarations = [chunk for chunk in incoming if chunk.role is Role.DECLARATION]
    definitions = [chunk for chunk in incoming if chunk.role is not Role.DECLARATION]
    if is_unit:  # a header's prototypes serve other files too, so only the variant may change them
        prototypes = [chunk.prototype() for chunk in definitions]
        declarations += [p for p in prototypes if p and not p.names & names_of(declarations)]
    result = []
    done = set()
    for chunk, scope in scopes(old).items():
        rivals = declarations if chunk.role is Role.DECLARATION else definitions
        rivals = [rival for rival in rivals if rival.names & chunk.names]
        is_repeated = len(rivals) == 1 and rivals[0].code.split() == chunk.code.split()
        if not rivals or (is_repeated and chunk.role is Role.DECLARATION and rivals[0] not in new):
            result.append(chunk)
            continue
        if remainder := chunk.without(
            names_of(definitions if rivals[0] in definitions else rivals)
        ):
            result += (replace(part, within=chunk.within) for part in parse(remainder))
        for rival in rivals:
            # Each branch of a conditional gets its own copy, unless one outside it serves.
            if not any((rival, scope[:depth]) in done for depth in range(len(scope) + 1)):
                done.add((rival, scope))
                result.append(copy := in_place_of(chunk, rival))
                new.add(copy)
    return result


def _share_out(
    additions: list[Chunk], placed: dict[File, list[Chunk]], new: set[Chunk]
) -> dict[File, list[Chunk]]:
    """Give each addition to the files that use it, and the others to the file that suits best."""
    includes = [chunk for chunk in additions if chunk.role is Role.INCLUDE]
    others = [chunk for chunk in additions if chunk.role is not Role.INCLUDE]
    wanted = {file: set(_used_by(chunks, others)) for file, chunks in placed.items()}
    mentioned = {name for chunk in others for name in chunk.mentions}
    home = max(
        (file for file in placed if file.is_unit),
        key=lambda file: (len(names_of(placed[file]) & mentioned), len(new & set(placed[file]))),
    )
    unused = [chunk for chunk in others if not any(chunk in each for each in wanted.values())]
    wanted[home].update(unused, _used_by(unused, others))

    added: dict[File, list[Chunk]] = {file: [] for file in placed}
    for chunk in others:
        users = [file for file in placed if chunk in wanted[file]]
        if headers := [file for file in users if not file.is_unit]:
            users = headers[:1]  # the units get it from there
        for file in users:
            if file is users[0] or chunk.role in _COPYABLE:
                added[file].append(chunk)
            elif prototype := chunk.prototype():
                added[file].append(prototype)
    for file, chunks in placed.items():
        if added[file] or new.intersection(chunks) or (file is home and not others):
            added[file] += includes
    return added


def _used_by(users: list[Chunk], candidates: list[Chunk]) -> Iterator[Chunk]:
    remaining = candidates
    while users:
        mentioned = {name for user in users for name in user.mentions}
        users = [chunk for chunk in remaining if chunk.names & mentioned]
        remaining = [chunk for chunk in remaining if chunk not in users]
        yield from users


def _spaced(chunk: Chunk, variant: Source, new: set[Chunk]) -> Chunk:
    """An addition, with the blank line that follows it in the variant. It joins `new`."""
    text = chunk.piece.text
    following = variant.line(chunk.piece.line + text.count("\n"))
    is_last = chunk.piece.line + text.count("\n") > variant.text.count("\n")
    if text.endswith("\n") and not (following or is_last or chunk.role is Role.INCLUDE):
        chunk = replace(chunk, piece=replace(chunk.piece, text=text + "\n"))
    new.add(chunk)
    return chunk
