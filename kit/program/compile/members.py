"""Tells the scheduler which member arrays the program makes pointers from.

A struct cannot have gaps between its members, since its layout is the program's to rely on. So the
scheduler gets the array's bounds instead. The macros are in engine/c/memory/scopes.h.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from kit.program.compile.pointer_hooks import EXPOSED

_USES_ARRAYS = re.compile(
    rb"(std::)?(mem(cpy|pcpy|move|set|cmp|chr)|bzero|st[rp]n?(cpy|cat|len|cmp|dup)|str(r?chr|str)"
    rb"|strftime|v?(f|sn?)?printf|sscanf|f?puts|f?write)"
)
_OPEN_ENDED = re.compile(rb"\w+\s*\[\s*[01]?\s*\]")
_STD_ARRAY = re.compile(rb"(std::)?array\b")
_GIVES_POINTER = re.compile(rb"data|c?r?(begin|end)")
_METHOD = re.compile(rb"[^(]*?(\w+)::~?\w+\s*\(")
_RETURNS_POINTER = re.compile(rb"(std::)?(\w+(cpy|cat|chr)|memmove|memset|strstr)\b")
_CLASSES = ("struct_specifier", "class_specifier")
_UNEVALUATED = (
    *("sizeof_expression", "alignof_expression", "decltype", "type_descriptor"),
    *("offsetof_expression", "lambda_capture_specifier", "static_assert_declaration"),
    "template_argument_list",
)
_TAKES_VALUE = (
    *("argument_list", "initializer_list", "initializer_pair", "return_statement"),
    *("binary_expression", "cast_expression", "conditional_expression", "comma_expression"),
    *("parenthesized_expression", "pointer_expression", "expression_statement"),
)


class _Array(NamedTuple):
    rank: int  # 0 for a std::array
    is_first: bool
    is_last: bool


class Members:
    """Goes by names. The macros leave alone whatever has such a name and is no array."""

    def __init__(self, roots: Iterable[Node]) -> None:
        self._arrays: dict[bytes, _Array] = {}
        self._classes: set[bytes] = set()
        self._plain: set[bytes] = set()
        self._neighbours: set[bytes] = set()  # each follows an array
        self._unfit: set[bytes] = set()  # it has no address, or a longer block may extend it
        pending = list(roots)
        while pending:
            node = pending.pop()
            pending += node.named_children
            if node.type in _CLASSES and (name := node.child_by_field_name("name")):
                self._classes.add(_text(name))
            elif node.type == "field_declaration_list":
                self._add_fields(node)
        for each in self._unfit:
            self._arrays.pop(each, None)
            self._neighbours.discard(each)

    def any_in(self, code: str) -> bool:
        return any(name.encode() in self._arrays for name in re.findall(r"(?:\.|->)\s*(\w+)", code))

    def _add_fields(self, body: Node) -> None:
        fields = list(_fields_in(body))
        is_union = bool(body.parent and body.parent.type == "union_specifier")
        for index, (declaration, name) in enumerate(fields):
            rank, outer = 0, name
            while outer.parent and outer.parent.type == "array_declarator":
                rank, outer = rank + 1, outer.parent
            kind = declaration.child_by_field_name("type")
            is_std = outer.parent == declaration and kind and _STD_ARRAY.match(_text(kind))
            has_bits = any(each.type == "bitfield_clause" for each in declaration.children)
            if has_bits or (rank and _OPEN_ENDED.match(_text(outer))):
                self._unfit.add(_text(name))
            elif rank or is_std:
                # gcc steps to each member from the struct's start, which is the first member's.
                later = fields[index + 1 : index + 2 if index else None]
                self._neighbours.update(_text(each) for _, each in later)
                old = self._arrays.get(_text(name), _Array(0, is_first=False, is_last=False))
                self._arrays[_text(name)] = _Array(
                    max(rank, old.rank),
                    old.is_first or is_union or index == 0,
                    old.is_last or is_union or index == len(fields) - 1,
                )
            else:
                self._plain.add(_text(name))

    def given_to(self, call: Node) -> list[Node]:
        """A call of the C library must stay inside each member that it is given."""
        function, arguments = map(call.child_by_field_name, ("function", "arguments"))
        if not (function and arguments and _USES_ARRAYS.fullmatch(_text(function))):
            return []
        starts = map(_start_of, arguments.named_children)
        members = [each for each in starts if self._is_surely_array(each)]
        return members if members and _may_be_wrapped(call) else []

    def _is_surely_array(self, node: Node) -> bool:
        name = _name_of(node) if node.type == "field_expression" else b""
        is_array = name in self._arrays and self._arrays[name].rank and name not in self._plain
        return bool(is_array) and b"(" not in _text(node)  # the macro would end a temporary early

    def exposure_of(self, node: Node) -> tuple[str, str] | None:
        """What goes round this expression, if it is a member that a pointer is made from."""
        array = self._arrays.get(_name_of(node))
        if not array and _name_of(node) in self._neighbours:
            is_wanted = _has_address_taken(node) and self._owner_of(node) and _is_running(node)
            return (f"{EXPOSED}_neighbour(", ")") if is_wanted else None
        if not (array and _makes_pointer(node, array) and (owner := self._owner_of(node))):
            return None
        return f"{EXPOSED}(", f", {quoted(node)}, {f'sizeof({owner})' if array.is_first else 0})"

    def _owner_of(self, member: Node) -> str | None:
        """The struct, as sizeof would take it."""
        if member.type == "identifier":
            name = _class_round(member)
            return name.decode() if name in self._classes else None
        owner, operator = map(member.child_by_field_name, ("argument", "operator"))
        if not (owner and operator) or _is_temporary(member):
            return None
        if re.search(rb"<[^()]*,", _text(member)):
            return None  # a macro would split a template's arguments
        return f"{'*' * (operator.type == '->')}({' '.join(_text(owner).decode().split())})"


def _text(node: Node) -> bytes:
    return node.text or b""


def quoted(node: Node) -> str:
    return '"' + " ".join(re.sub(r'["\\]', "", _text(node).decode()).split()) + '"'


def _name_of(node: Node) -> bytes:
    name = node.child_by_field_name("field") if node.type == "field_expression" else node
    return _text(name) if name and name.type.endswith("identifier") else b""


def _fields_in(body: Node) -> Iterator[tuple[Node, Node]]:
    for declaration in body.named_children:
        if declaration.type == "field_declaration" and not _text(declaration).startswith(b"static"):
            for part in declaration.children_by_field_name("declarator"):
                inner = part
                while inner.named_children and not _is_method(inner):
                    inner = inner.child_by_field_name("declarator") or inner.named_children[0]
                if inner.type == "field_identifier":
                    yield declaration, inner


def _is_method(declarator: Node) -> bool:
    inner = declarator.child_by_field_name("declarator")
    is_function = declarator.type == "function_declarator"
    return is_function and not (inner and inner.type == "parenthesized_declarator")


def _makes_pointer(member: Node, array: _Array) -> bool:
    whole, depth = member, 0
    while whole.parent and _is_indexed(whole):
        whole, depth = whole.parent, depth + 1
    parent = whole.parent
    if not (parent and _is_running(member)):
        return False
    if _has_address_taken(whole):
        return True
    if parent.type == "field_expression" and _GIVES_POINTER.fullmatch(_name_of(parent)):
        return True
    if not array.rank:
        return False
    if depth >= array.rank and parent.type == "update_expression":
        return True  # clang lets `++` have an index that is one too high
    if depth >= array.rank:
        # gcc checks no index of a last member that it reaches through a pointer.
        return array.is_last and (member.type == "identifier" or b"->" in _text(member))
    values = (parent.child_by_field_name(each) for each in ("value", "default_value", "right"))
    return parent.type in _TAKES_VALUE or (parent.type != "for_range_loop" and whole in values)


def _has_address_taken(node: Node) -> bool:
    parent = node.parent
    return bool(parent and parent.type == "pointer_expression" and _text(parent).startswith(b"&"))


def _is_running(node: Node) -> bool:
    return not node.has_error and not any(map(_is_unevaluated, _round(node)))


def _is_indexed(node: Node) -> bool:
    parent = node.parent
    return bool(parent and parent.type == "subscript_expression" and parent.children[0] == node)


def _is_unevaluated(node: Node) -> bool:
    is_operator = node.type == "call_expression" and re.match(rb"_*typeof_*\b", _text(node))
    return node.type in _UNEVALUATED or node.type.endswith("array_declarator") or bool(is_operator)


def _round(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def _class_round(name: Node) -> bytes:
    """Whose method or initialiser this name is in."""
    for node in _round(name):
        if node.type in _CLASSES:
            own = node.child_by_field_name("name")
            return _text(own) if own else b""
        head = node.child_by_field_name("declarator")
        if node.type == "function_definition" and head and (found := _METHOD.match(_text(head))):
            return found[1]
    return b""


def _is_temporary(node: Node) -> bool:
    """A member of a call's result may have no address."""
    if node.type == "parenthesized_expression":
        return _is_temporary(node.named_children[0])
    if node.type == "field_expression" and node.children[1].type == ".":
        return _is_temporary(node.children[0])
    return node.type not in (
        *("identifier", "qualified_identifier", "field_expression"),
        *("subscript_expression", "pointer_expression"),
    )


def may_return_pointer(call: Node) -> bool:
    """Into what it was given, and for the program to use."""
    is_used = bool(call.parent and call.parent.type != "expression_statement")
    return is_used and bool(_RETURNS_POINTER.match(_text(call)))


def _start_of(pointer: Node) -> Node:
    """`user->name`, of `user->name + used`."""
    left = pointer.child_by_field_name("left") if pointer.type == "binary_expression" else None
    return _start_of(left) if left else pointer


def _may_be_wrapped(call: Node) -> bool:
    """In a function, and not where `assert` would quote the macros to the user."""
    statement = next((each for each in _round(call) if each.type.endswith("_statement")), None)
    return bool(statement and not _text(statement).startswith(b"assert"))
