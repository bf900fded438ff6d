"""Tells the scheduler which member arrays a call is given.

A struct cannot have gaps between its members, since its layout is the program's to rely on. So the
call gets the array's bounds instead. The macros are in engine/c/memory/scopes.h.
"""

import re
from collections.abc import Iterable, Set

from tree_sitter import Node

_USES_ARRAYS = re.compile(
    rb"(std::)?(mem(cpy|pcpy|move|set|cmp|chr)|bzero|st[rp]n?(cpy|cat|len|cmp|dup)|str(r?chr|str)"
    rb"|strftime|v?(f|sn?)?printf|sscanf|f?puts|f?write)"
)
_CALLED = re.compile(rb"(\w+)\s*\(")
_OPEN_ENDED = re.compile(rb"\w+\s*\[\s*[01]?\s*\]")


def member_arrays_in(roots: Iterable[Node]) -> set[bytes]:
    """Their names, less any that is also a plain member, or one that a longer block extends."""
    arrays: set[bytes] = set()
    others: set[bytes] = set()
    pending = list(roots)
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type != "field_identifier" or not node.parent:
            continue
        if node.parent.type == "array_declarator":
            (others if _OPEN_ENDED.match(node.parent.text or b"") else arrays).add(node.text or b"")
        elif node.parent.type == "field_declaration":
            others.add(node.text or b"")
    return arrays - others


def functions_in(roots: Iterable[Node]) -> set[bytes]:
    """Those that are defined, and so are no macro that might take an array's size."""
    definitions = (node for root in roots for node in root.named_children)
    heads = (node.child_by_field_name("declarator") for node in definitions if _is_function(node))
    return {found[1] for head in heads if head and (found := _CALLED.search(head.text or b""))}


def _is_function(node: Node) -> bool:
    return node.type == "function_definition"


def members_given_to(call: Node, arrays: Set[bytes], functions: Set[bytes]) -> list[Node]:
    function, arguments = map(call.child_by_field_name, ("function", "arguments"))
    name = (function.text or b"") if function else b""
    if not (arguments and (name in functions or _USES_ARRAYS.fullmatch(name))):
        return []
    starts = map(_start_of, arguments.named_children)
    members = [each for each in starts if _is_member(each, arrays)]
    return members if members and _may_be_wrapped(call) else []


def _start_of(pointer: Node) -> Node:
    """`user->name`, of `user->name + used`."""
    left = pointer.child_by_field_name("left") if pointer.type == "binary_expression" else None
    return _start_of(left) if left else pointer


def _is_member(node: Node, arrays: Set[bytes]) -> bool:
    """Not one of a call's result, which may be a temporary that the macro would end early."""
    field = node.child_by_field_name("field") if node.type == "field_expression" else None
    return bool(field and field.text in arrays) and b"(" not in (node.text or b"")


def _may_be_wrapped(call: Node) -> bool:
    """In a function, and not where `assert` would quote the macros to the user."""
    statement = call
    while statement.parent and not statement.type.endswith("_statement"):
        statement = statement.parent
    return bool(statement.parent) and not (statement.text or b"").startswith(b"assert")
