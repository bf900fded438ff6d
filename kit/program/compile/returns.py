"""Finds the C functions whose result matters, so that running off the end of one is noticed.

C allows that as long as nobody uses the value, and many a thread's function does it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from tree_sitter import Node


class Results:
    def __init__(self, roots: Iterable[Node]) -> None:
        self._used: set[bytes | None] = set()
        self._mentions: Counter[bytes | None] = Counter()
        for node in (each for root in roots for each in _under(root)):
            if node.type == "call_expression" and not _is_dropped(node):
                self._used.add(node.children[0].text)
            elif node.type == "identifier" and not _is_declared(node):
                self._mentions[node.text] += 1

    def matters_in(self, body: Node) -> bool:
        """One that only Python can call counts if it returns a value anywhere."""
        function = body.parent
        if not function or function.type != "function_definition" or function.has_error:
            return False
        kind, declarator = map(function.child_by_field_name, ("type", "declarator"))
        if not (kind and declarator):
            return False
        name = next((each.text for each in _under(declarator) if each.type == "identifier"), None)
        if name == b"main" or (kind.text == b"void" and declarator.type == "function_declarator"):
            return False
        if name in self._used or self._mentions[name]:
            return name in self._used
        return any(each.type == "return_statement" and each.named_children for each in _under(body))


def _under(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def _is_dropped(value: Node) -> bool:
    parent = value.parent
    if not parent:
        return True
    match parent.type:
        case "for_statement":
            return value != parent.child_by_field_name("condition")
        case "comma_expression":
            return value == parent.child_by_field_name("left") or _is_dropped(parent)
        case "parenthesized_expression":
            return _is_dropped(parent)
        case "expression_statement":  # the last one in `({ ... })` gives that its value
            block = parent.parent
            around = block.parent if block else None
            if not (block and around and around.type == "parenthesized_expression"):
                return True
            statements = [each for each in block.named_children if each.type != "comment"]
            return parent != statements[-1] or _is_dropped(around)
    kind = parent.child_by_field_name("type") if parent.type == "cast_expression" else None
    return bool(kind and kind.text == b"void")


def _is_declared(name: Node) -> bool:
    return bool(name.parent and name.parent.type == "function_declarator")
