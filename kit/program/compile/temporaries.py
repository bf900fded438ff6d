"""Finds the statements after which a function has no temporary or compound literal left.

Neither has a name in the debug information, so the scheduler can only end them all at once.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

_STATEMENTS = (
    *("expression_statement", "declaration", "compound_statement", "if_statement"),
    *("for_statement", "for_range_loop", "while_statement", "do_statement", "try_statement"),
)
_FUNCTIONS = ("function_definition", "lambda_expression")
_NAMES = ("identifier", "field_expression")
# A reference or a list keeps the temporary that it is bound to.
_MAY_BIND = re.compile(
    rb"[^=({]*(const\b[^=({]*&|&&|initializer_list|decltype|reference\b"
    rb"|auto\W*\[|auto\b[^=]*=\s*\{)"
)
_HIDDEN_REFERENCE = re.compile(r"\b(const|typedef|using)\b[^;(){}]*&\s*\w*\s*;")
_HIDES_NONE = re.compile(rb"(const )?(std::|(thread|int|long|unsigned|size_t|bool|char|double)\b)")


def hides_references(code: str) -> bool:
    """In a member or an alias, so that a declaration can keep a temporary and show no sign."""
    return bool(_HIDDEN_REFERENCE.search(code))


def last_uses(body: Node, *, is_cxx: bool, any_may_bind: bool) -> Iterator[Node]:
    """The statements of a function that may make a temporary, and leave none alive."""
    pending = [body]
    while pending:
        node = pending.pop()
        if node.type in _FUNCTIONS or node.type.endswith("_expression"):
            continue
        for child in node.named_children:
            if _keeps_one(child, is_cxx=is_cxx, any_may_bind=any_may_bind):
                break
            pending.append(child)
            is_statement = node.type == "compound_statement" and child.type in _STATEMENTS
            if is_statement and not child.has_error and _may_make_one(child, is_cxx=is_cxx):
                yield child


def _may_make_one(statement: Node, *, is_cxx: bool) -> bool:
    if is_cxx:
        return bool(re.search(rb"[({]", statement.text or b""))
    return _has_literal(statement, in_blocks=True)


def _keeps_one(node: Node, *, is_cxx: bool, any_may_bind: bool) -> bool:
    """Whether what it makes may last for the rest of the block round it."""
    if not is_cxx:
        return _has_literal(node, in_blocks=False)
    if node.type == "for_range_loop":
        items = node.child_by_field_name("right")
        return not (items and items.type in _NAMES)
    if node.type in ("condition_clause", "init_statement"):
        return any(
            _keeps_one(part, is_cxx=True, any_may_bind=any_may_bind) for part in node.named_children
        )
    text = (node.text or b"") if node.type == "declaration" else b""
    may_hide_one = any_may_bind and re.search(rb"[={]", text) and not _HIDES_NONE.match(text)
    return bool(may_hide_one) or bool(_MAY_BIND.match(text))


def _has_literal(node: Node, *, in_blocks: bool) -> bool:
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type == "compound_literal_expression":
            return True
        if in_blocks or node.type != "compound_statement":
            pending += node.named_children
    return False
