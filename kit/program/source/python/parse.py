"""Cuts Python source into its top-level statements, and says which names each one binds."""

import ast
import tokenize
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import StringIO
from itertools import islice

from kit.base.errors import KitError
from kit.program.source.chunk import Chunk, Role
from kit.program.source.program import Piece, over_the_limit, quoted
from kit.trace.source import Source

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
MOST_TOKENS = 50_000  # rewriting these takes a few seconds, and a search does it first


def checked_tree(source: Source) -> ast.Module:
    """Refuses what Python would not compile, and what is too long to search."""
    if len(source.code) > MOST_TOKENS and _has_too_many_tokens(source.code):
        raise over_the_limit(source.name, f"{MOST_TOKENS:,} tokens")
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(tree := ast.parse(source.code), source.name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:  # the second is for text that cannot be encoded
        line = getattr(error, "lineno", None) or 1
        report = quoted(source, line, getattr(error, "msg", str(error)))
        raise KitError(f"The Python does not compile.\n{report}") from None
    except (RecursionError, MemoryError):
        raise KitError(f"{source.name} is nested too deeply for Python to compile.") from None
    return tree


def _has_too_many_tokens(code: str) -> bool:
    """Parsing first would take seconds, and most of a gigabyte."""
    tokens = tokenize.generate_tokens(StringIO(code).readline)
    counted = (t for t in tokens if t.type != tokenize.COMMENT and t.string.strip(", \t\n"))
    with suppress(tokenize.TokenError, SyntaxError, ValueError):  # the parser says it better
        return any(islice(counted, MOST_TOKENS, None))
    return False


def tree_of(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def parse_python(piece: Piece) -> list[Chunk]:
    """Chunks whose texts add up to the piece's. Each takes along the comments that touch it."""
    rows = [f"{row}\n" for _, row in piece.rows()]
    chunks: list[Chunk] = []
    done = 0

    def take(end: int, role: Role, names: frozenset[str] = frozenset()) -> None:
        nonlocal done
        if end > done:
            part = replace(piece, line=piece.line + done, text="".join(rows[done:end]))
            chunks.append(Chunk(part, role, whole_names=names))
            done = end

    for group in _by_line(tree_of(piece.text).body):
        decorators = getattr(group[0], "decorator_list", [])
        start = min(node.lineno for node in (group[0], *decorators)) - 1
        while decorators and not rows[start].startswith("@"):
            start -= 1
        while start > done and rows[start - 1].startswith("#"):
            start -= 1
        take(start, Role.FILLER)
        names = frozenset(name for statement in group for name in bound_by(statement))
        role = _role(group, names)
        take(group[-1].end_lineno or 0, role, frozenset() if role is Role.INCLUDE else names)
    take(len(rows), Role.FILLER)
    return chunks


def bound_by(node: ast.AST) -> Iterator[str]:
    """The names that it binds in the scope where it stands."""
    if isinstance(node, DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, ast.Lambda | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from bound_by(child)


def _by_line(statements: list[ast.stmt]) -> list[list[ast.stmt]]:
    """Statements that share a line stay together."""
    groups: list[list[ast.stmt]] = []
    for statement in statements:
        if groups and groups[-1][-1].end_lineno == statement.lineno:
            groups[-1].append(statement)
        else:
            groups.append([statement])
    return groups


def _role(group: list[ast.stmt], names: frozenset[str]) -> Role:
    if all(isinstance(each, ast.Import | ast.ImportFrom) for each in group):
        return Role.INCLUDE
    if isinstance(group[0], DEFINITIONS):
        return Role.TYPE if isinstance(group[0], ast.ClassDef) else Role.FUNCTION
    if all(isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in group):
        return Role.FILLER  # a docstring
    return Role.VARIABLE if names else Role.OTHER
