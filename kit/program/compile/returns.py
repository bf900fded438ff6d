"""Finds the C functions whose result matters, so that running off the end of one is noticed.

C allows that as long as nobody uses the value, and many a thread's function does it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from tree_sitter import Node

_DROP_THE_VALUE = ("expression_statement", "comma_expression")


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


def _is_dropped(call: Node) -> bool:
    parent = call.parent
    if not parent:
        return True
    if parent.type == "for_statement":
        return call != parent.child_by_field_name("condition")
    kind = parent.child_by_field_name("type") if parent.type == "cast_expression" else None
    return parent.type in _DROP_THE_VALUE or bool(kind and kind.text == b"void")


def _is_declared(name: Node) -> bool:
    return bool(name.parent and name.parent.type == "function_declarator")
