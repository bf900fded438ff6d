"""Cuts Python source into its top-level statements, and says which names each one binds."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import replace

from kit.base.errors import KitError
from kit.program.source.chunk import Chunk, Role
from kit.program.source.program import Piece, quoted
from kit.trace.source import Source

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def check_syntax(source: Source) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source.text, source.name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:  # the second is for text that cannot be encoded
        line = getattr(error, "lineno", None) or 1
        report = quoted(source, line, getattr(error, "msg", str(error)))
        raise KitError(f"The Python does not compile.\n{report}") from None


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
    if isinstance(node, _DEFINITIONS):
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
    if isinstance(group[0], _DEFINITIONS):
        return Role.TYPE if isinstance(group[0], ast.ClassDef) else Role.FUNCTION
    if all(isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in group):
        return Role.FILLER  # a docstring
    return Role.VARIABLE if names else Role.OTHER
