"""Applies a variant to a Python program: its top-level statements replace or join the old ones."""

import ast
import builtins
from collections.abc import Iterator
from dataclasses import replace

from kit.base.errors import KitError
from kit.program.source.chunk import Chunk, Role, names_of
from kit.program.source.program import Program, joined
from kit.program.source.python.parse import bound_by, checked_tree, parse_python, tree_of
from kit.trace.source import Source

type _Blanks = dict[Chunk, list[Chunk]]  # the blank lines and loose comments that follow each


def splice_python[P: Program](program: P, variant: Source) -> P:
    checked_tree(variant)
    (file,) = program.files
    sources = (*program.sources, variant)
    _refuse_hidden_builtins(sources)
    old = [chunk for piece in file.pieces for chunk in parse_python(piece)]
    written = parse_python(replace(file.pieces[0], source=variant.name, line=1, text=variant.code))
    if all(chunk.role is Role.FILLER for chunk in written):
        raise KitError(f"{variant.name} defines nothing. A variant holds whole definitions.")
    _refuse_partial_replacement(old, written, variant)

    preamble, base = _with_blanks(old)
    _, incoming = _with_blanks(written)
    # Someone who pastes the whole program does not mean its imports and calls to run twice.
    repeated = {meaning(chunk) for chunk in base if not chunk.names}
    new = [chunk for chunk in incoming if meaning(chunk) not in repeated]
    order = _place(list(base), new)
    blanks = {**incoming, **base}
    for chunk in new:
        if rivals := [each for each in base if each.names & chunk.names]:
            blanks[chunk] = base[rivals[0]]
        elif chunk.role is Role.INCLUDE:
            blanks[chunk] = []
    chunks = [part for chunk in _needs_first(order, new) for part in (chunk, *blanks[chunk])]
    pieces = joined(chunk.piece for chunk in (*preamble, *chunks))
    return replace(program, files=(replace(file, pieces=pieces),), sources=sources)


def meaning(chunk: Chunk) -> str:
    """Equal for two chunks that differ only in comments and layout."""
    return ast.dump(tree_of(chunk.piece.text))


def _with_blanks(chunks: list[Chunk]) -> tuple[list[Chunk], _Blanks]:
    preamble: list[Chunk] = []
    blanks: _Blanks = {}
    following = preamble
    for chunk in chunks:
        if chunk.role is Role.FILLER:
            following.append(chunk)
        else:
            following = blanks[chunk] = []
    return preamble, blanks


def _place(order: list[Chunk], new: list[Chunk]) -> list[Chunk]:
    """An addition goes before the replacement that follows it in the variant, or else last."""
    old, waiting = list(order), []
    imports = [chunk for chunk in new if chunk.role is Role.INCLUDE]
    placed: frozenset[str] = frozenset()
    for chunk in new:
        if chunk not in imports:
            waiting.append(chunk)
        rivals = [each for each in old if each.names & chunk.names and each in order]
        if rivals:
            at = order.index(rivals[0])
            order = [*order[:at], *waiting, *(each for each in order[at:] if each not in rivals)]
        elif chunk.names & placed:  # as in `limit = 1` and then `limit += 1`
            at = max(n for n, each in enumerate(order) if each.names & chunk.names) + 1
            order[at:at] = waiting
        else:
            continue
        placed, waiting = placed | names_of(waiting), []
    return [*imports, *order, *waiting]


def _needs_first(order: list[Chunk], new: list[Chunk]) -> Iterator[Chunk]:
    """Moves a definition up if something uses it on import. Old ones keep their own order."""
    homes = {name: chunk for chunk in reversed(order) for name in _binds(chunk)}
    started: set[Chunk] = set()

    def emit(chunk: Chunk, is_for_new: bool) -> Iterator[Chunk]:
        if chunk not in started:
            started.add(chunk)
            needed = _needed_on_import(chunk, homes)
            is_for_new |= chunk in new or any(each in new for each in needed)
            for each in sorted(needed, key=order.index) if is_for_new else ():
                yield from emit(each, is_for_new)
            yield chunk

    for chunk in order:
        yield from emit(chunk, False)


def _binds(chunk: Chunk) -> set[str]:
    return set(bound_by(tree_of(chunk.piece.text)))


def _needed_on_import(chunk: Chunk, homes: dict[str, Chunk]) -> list[Chunk]:
    """What it names outside function bodies and, as it may call those, all that they name."""
    needed: list[Chunk] = []
    names = list(_loads(tree_of(chunk.piece.text), in_bodies=False))
    for name in names:  # which grows meanwhile
        if (home := homes.get(name)) and home is not chunk and home not in needed:
            needed.append(home)
            if chunk.role in (Role.VARIABLE, Role.OTHER):
                names += _loads(tree_of(home.piece.text), in_bodies=True)
    # One that itself uses this chunk on import has to stay after it.
    return [
        each
        for each in needed
        if not chunk.names.intersection(_loads(tree_of(each.piece.text), in_bodies=False))
    ]


def _loads(node: ast.AST, *, in_bodies: bool) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield node.id
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    for child in ast.iter_child_nodes(node):
        if in_bodies or not (is_function and isinstance(child, ast.stmt)):
            yield from _loads(child, in_bodies=in_bodies)


def _refuse_partial_replacement(old: list[Chunk], written: list[Chunk], variant: Source) -> None:
    names = names_of(written)
    for chunk in old:
        if chunk.names & names and (rest := chunk.names - names):
            raise KitError(
                f"{variant.name} replaces {min(chunk.names & names)}, but the statement at "
                f"{chunk.piece.source}:{chunk.piece.line} also defines {min(rest)}. Define both."
            )


def _refuse_hidden_builtins(sources: tuple[Source, ...]) -> None:
    """Each source is instrumented by itself, and takes such a name for one that never changes."""
    trees = {source.name: tree_of(source.text) for source in sources}
    bound = {
        name: {
            *bound_by(tree),
            *(n for node in ast.walk(tree) if isinstance(node, ast.Global) for n in node.names),
        }
        for name, tree in trees.items()
    }
    hidden = {name for names in bound.values() for name in names if hasattr(builtins, name)}
    for source, tree in trees.items():
        if clashes := hidden.intersection(_loads(tree, in_bodies=True)) - bound[source]:
            raise KitError(
                f"{source} uses {min(clashes)}, which is both one of Python's built-in names and "
                "a global of another part of this snippet. Give the global another name."
            )
