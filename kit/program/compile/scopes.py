"""Rewrites functions so that the scheduler can check their local variables.

A block with variables gets a *marker*, whose cleanup says that the block has ended, however it is
left. An array or a struct gets a *gap* on each side, for an overflow to land in. The compilers'
address sanitizer would do both, but cannot be used together with their thread sanitizer.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, count, pairwise

from tree_sitter import Node

from kit.program.compile.gaps import GAP, MARKER
from kit.program.compile.members import Members, may_return_pointer, quoted
from kit.program.compile.returns import Results
from kit.program.compile.temporaries import hides_references, last_uses
from kit.program.source.c.parse import syntax_tree
from kit.program.source.program import code_only

_DEFINITIONS = ("function_definition", "declaration")
_NAMES = ("identifier", "field_expression")
_FILE_LEVEL = ("translation_unit", "declaration_list")
_LOOPS = ("for_statement", "for_range_loop")
_RECORDS = ("struct_specifier", "union_specifier", "type_identifier")
_STD_ARRAY = re.compile(rb"(std::)?array\b")
_NOT_LOCAL = re.compile(rb"[\w\s]*\b(static|extern|thread_local|_Thread_local|__thread)\b")
_CONSTANT = re.compile(rb"[^({]*\bconst(expr|eval)\b")
_MAY_VARY = re.compile(r"[*\s]*(\w+)\s*\[[^={}]*[A-Za-z_][^={}]*\]")
_VARYING_SIZE = re.compile(rb"\[(?!sizeof)[^]]*[A-Za-z]")
_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+\w+(?:\([^)]*\))?((?:\\\n|.)*)", re.MULTILINE)
_HEAD = "void f(){"
_FENCE = re.compile(r"#(?!\s*pragma)(?:\\\n|.)*\n|Py_\w+_ALLOW_THREADS")

type _Insertion = tuple[int, str]


def with_checked_locals(texts: Mapping[str, str], *, has_cxx: bool) -> dict[str, str]:
    """By path. Keeps every line where it is."""
    codes = {path: code_only(text) for path, text in texts.items()}
    in_cxx = {path: has_cxx and not path.endswith(".c") for path in texts}
    roots = {path: syntax_tree(code, is_cxx=in_cxx[path]) for path, code in codes.items()}
    members, results = Members(roots.values()), Results(roots.values())
    any_may_bind = has_cxx and any(map(hides_references, codes.values()))
    result = {}
    for path, code in codes.items():
        finder = _Insertions(code, members, results, is_cxx=in_cxx[path], any_may_bind=any_may_bind)
        result[path] = _with(texts[path], chain(finder.under(roots[path]), finder.in_macros()))
    return result


def _with(text: str, found: Iterator[_Insertion]) -> str:
    insertions = sorted(found, key=lambda each: each[0])
    edges = pairwise([0, *(position for position, _ in insertions), len(text)])
    added = [*(words for _, words in insertions), ""]
    return "".join(text[a:b] + words for (a, b), words in zip(edges, added, strict=True))


class _Insertions:
    def __init__(
        self,
        code: str,
        members: Members,
        results: Results,
        *,
        is_cxx: bool,
        any_may_bind: bool,
    ) -> None:
        self._code, self._numbers = code, count()
        self._members, self._results = members, results
        self._is_cxx, self._any_may_bind = is_cxx, any_may_bind
        self._last_uses: set[Node] = set()
        self._given: dict[Node, bool] = {}  # to the C library, and whether a pointer comes back

    def under(self, root: Node) -> Iterator[_Insertion]:
        """Of those at one position, the first to come goes first."""
        pending: list[Node | _Insertion] = [root]
        while pending:
            node = pending.pop()
            if not isinstance(node, Node):
                yield node
                continue
            if node.type in _DEFINITIONS and _CONSTANT.match(node.text or b""):
                continue  # it may have no variable that is not initialised
            if node in self._last_uses and _is_complete(node):
                pending.append((node.end_byte, " __kit_end_temporaries();"))
            if node.type == "compound_statement" and _is_body(node):
                yield from self._opening_of(node)
                if not self._is_cxx and self._results.matters_in(node):  # C++ has a trap there
                    pending.append((node.end_byte - 1, " __kit_note_no_return();"))
            elif node.type == "call_expression":
                yield from self._bounds_for(node)
            elif node.type in _NAMES:
                yield from self._round_member(node)
            elif node.type == "compound_statement" and _needs_marker(node):
                yield node.start_byte + 1, self._marker()
            elif node.type in _LOOPS and _declares_counter(node) and not _has_way_in(node):
                yield self._just_before(node), " {" + self._marker()
                pending.append((node.end_byte, "}"))
            elif _is_local(node) and node.parent and node.parent.type == "compound_statement":
                yield from self._gaps_round(node)
            pending += reversed(node.named_children)

    def _opening_of(self, body: Node) -> Iterator[_Insertion]:
        self._last_uses.update(
            last_uses(body, is_cxx=self._is_cxx, any_may_bind=self._any_may_bind)
        )
        if _has_varying_array(body):
            yield body.start_byte + 1, " __kit_gap_on_stack(1);"

    def in_macros(self) -> Iterator[_Insertion]:
        """The file's tree has no directives, so each body is read as a function's."""
        for found in _MACRO.finditer(self._code):
            if "#" in found[1] or not self._members.any_in(found[1]):
                continue
            body = found[1].replace("\\\n", "  ")
            pending = [syntax_tree(f"{_HEAD}{body};}}", is_cxx=self._is_cxx)]
            while pending:
                node = pending.pop()
                pending += node.named_children
                if node.type == "field_expression" and (words := self._members.exposure_of(node)):
                    yield found.start(1) - len(_HEAD) + node.start_byte, words[0]
                    yield found.start(1) - len(_HEAD) + node.end_byte, words[1]

    def _bounds_for(self, call: Node) -> Iterator[_Insertion]:
        if members := self._members.given_to(call):
            self._given |= dict.fromkeys(members, may_return_pointer(call))
            yield call.start_byte, "__kit_with_members("
            yield call.end_byte, ")"

    def _round_member(self, node: Node) -> Iterator[_Insertion]:
        if node in self._given:
            yield node.start_byte, f"__kit_member({quoted(node)}, "
        if self._given.get(node, True) and (words := self._members.exposure_of(node)):
            yield from self._exposing(node, *words)
        if node in self._given:
            yield node.end_byte, ")"

    def _exposing(self, member: Node, opening: str, closing: str) -> Iterator[_Insertion]:
        """The first value of a static has to be a constant, so its exposure comes afterwards."""
        statement = member
        while statement.parent and not statement.type.endswith(("declaration", "_definition")):
            statement = statement.parent
        block = statement.parent.type if statement.parent else ""
        apart = f" (void){opening}{' '.join((member.text or b'').decode().split())}{closing};"
        if statement.type != "declaration" or (_is_local(statement) and block not in _FILE_LEVEL):
            yield member.start_byte, opening
            yield member.end_byte, closing
        elif block in _FILE_LEVEL:
            yield statement.end_byte, f" __kit_at_load(__COUNTER__) {{{apart} }}"
        elif block == "compound_statement":
            yield statement.end_byte, apart

    def _just_before(self, statement: Node) -> int:
        """Ahead of its attributes and pragmas, which the tree does not have. That is mostly on the
        line before, which is as well, since a column may decide a thread's name."""
        previous, parent = statement.prev_sibling, statement.parent
        while _is_local(statement) and previous and not _is_complete(previous):
            previous = previous.prev_sibling  # a macro, which may stand for an attribute
        if not (previous and parent and parent.type == "compound_statement"):
            return statement.start_byte
        if not _is_complete(previous):
            return statement.start_byte
        fences = _FENCE.finditer(self._code, previous.end_byte, statement.start_byte)
        return max((fence.end() for fence in fences), default=previous.end_byte)

    def _marker(self) -> str:
        name = f"{MARKER}{next(self._numbers)}"
        cleanup = "__attribute__((__cleanup__(__kit_leave_scope)))"
        return f"char {name} {cleanup}; __kit_enter_scope(&{name});"

    def _gap(self) -> str:
        return f"*{GAP}{next(self._numbers)}[6] __attribute__((__unused__))"

    def _gaps_round(self, declaration: Node) -> Iterator[_Insertion]:
        parts = declaration.children_by_field_name("declarator")
        kind = declaration.child_by_field_name("type")
        shapes = [_shape(part) for part in parts]
        is_record = kind and (kind.type in _RECORDS or _STD_ARRAY.match(kind.text or b""))
        if (is_record and "identifier" in shapes) or "array_declarator" in shapes:
            yield self._just_before(declaration), f" char {self._gap()};"
            for part, pair in zip(parts, pairwise(shapes), strict=False):
                if "array_declarator" in pair and (comma := part.next_sibling):
                    yield comma.start_byte, f", {self._gap()}"
            yield declaration.end_byte, f" char {self._gap()};"
        for part in parts:
            if found := _MAY_VARY.fullmatch(self._code[part.start_byte : part.end_byte]):
                place = f"__builtin_frame_address(0), (unsigned long)&{found[1]}"
                note = f'__kit_note_array({place}, sizeof {found[1]}, 0, "{found[1]}");'
                gap = f" __kit_gap_on_stack(!__builtin_constant_p(sizeof {found[1]}));"
                yield declaration.end_byte, note + gap


def _shape(declarator: Node) -> str:
    """An array, a plain name, or else something that needs no gap."""
    kinds = []
    part: Node | None = declarator
    while part:
        kinds.append(part.type)
        part = part.child_by_field_name("declarator")
    if "array_declarator" in kinds:
        return "array_declarator"
    return next(kind for kind in [*kinds, ""] if kind != "init_declarator")


def _is_complete(statement: Node) -> bool:
    return (statement.text or b"").endswith((b";", b"{", b"}"))


def _is_local(node: Node) -> bool:
    return node.type == "declaration" and not _NOT_LOCAL.match(node.text or b"")


def _declares_counter(loop: Node) -> bool:
    first = loop.child_by_field_name("initializer")
    return loop.type == "for_range_loop" or bool(first and first.type == "declaration")


def _is_body(block: Node) -> bool:
    """It needs no marker, since a function's own variables end with its frame."""
    return bool(block.parent and block.parent.type in ("function_definition", "lambda_expression"))


def _has_varying_array(body: Node) -> bool:
    pending = [body]
    while pending:
        node = pending.pop()
        if node.type == "array_declarator" and _VARYING_SIZE.search(node.text or b""):
            return True
        if not node.type.endswith("_expression"):
            pending += node.named_children
    return False


def _needs_marker(block: Node) -> bool:
    return any(map(_is_local, block.named_children)) and not _has_way_in(block)


def _has_way_in(block: Node) -> bool:
    """A jump may not pass a marker."""
    pending = [(block, False)]
    while pending:
        node, has_switch = pending.pop()
        if node.type == "case_statement" and not has_switch:
            return True
        if node.type == "labeled_statement" and _is_entered_at(node, block):
            return True
        has_switch |= node.type == "switch_statement"
        pending += ((child, has_switch) for child in node.named_children)
    return False


def _is_entered_at(label: Node, block: Node) -> bool:
    function = block
    while function.parent and function.type != "function_definition":
        function = function.parent
    name = re.escape(label.children[0].text or b"")
    jump = re.compile(rb"(?:\bgoto|&&)\s*" + name + rb"\b")
    return len(jump.findall(function.text or b"")) > len(jump.findall(block.text or b""))
