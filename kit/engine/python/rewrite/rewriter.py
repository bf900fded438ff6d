"""Rewrites Python source so that it calls `hooks` wherever it could touch shared state.

Tracing events would not do: they carry no operands, and `if items`, `for` and `d[k] += 1` raise
none that says which object is used. A search that misses one such access can pass buggy code.
"""

import ast
import builtins
import zlib
from types import CodeType
from typing import NamedTuple

from kit.engine.protocol.fields import LIBRARY_SITE, offset_of
from kit.engine.python.rewrite.scopes import SharedName, SharedNames, guarded_yields
from kit.engine.python.rewrite.targets import UNPACKED, is_unpacking, unpack_apart, unpack_within

HOOKS = "__kit__"
CELL_GETTER = "__kit_cell__"  # marks the lambdas that exist only to expose a closure's cell
GUARDED_YIELD = "guarded_yield"
_CONSUMERS = frozenset(
    {"any", "all", "sum", "min", "max", "sorted", "list", "tuple", "set", "next"}
)
_FOLDS = frozenset({"any", "all", "sum", "min", "max", "sorted", "set", "frozenset"})

type _Function = ast.FunctionDef | ast.AsyncFunctionDef
type _Binding = _Function | ast.ClassDef | ast.Import | ast.ImportFrom


class Library(NamedTuple):
    is_standard: bool  # then none of its loops only waits
    unseen: list[str]  # the functions that get no hooks, each with its class if it has one
    has_locals: bool = False  # where its top level stores, in the place of its globals


def rewrite(
    tree: ast.Module, file: str, plain: CodeType, library: Library | None = None
) -> tuple[ast.Module, dict[int, str]]:
    """Also returns the source text of what each site touches, unless it is a library's."""
    rewriter = _Rewriter(file, SharedNames(plain, bool(library and library.has_locals)), library)
    rewriter.visit(tree)
    return ast.fix_missing_locations(tree), rewriter.labels


def _on_first_line(new: ast.expr, old: ast.AST) -> ast.expr:
    """Python puts a method call on the last line of its span, which may be one that never runs."""
    ast.copy_location(new, old)
    if new.end_lineno != new.lineno:
        new.end_lineno, new.end_col_offset = new.lineno, new.col_offset
    return new


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str, names: SharedNames, library: Library | None) -> None:
        self._file, self._names, self._is_users = file, names, library is None
        self._is_standard, self._unseen, _ = library or Library(False, [])
        self._guarded: set[ast.AST] = set()
        self._folded: set[ast.AST] = set()  # comprehensions whose order their result does not show
        self._class = ""
        self._rebound: set[str] = set()  # cell variables whose assignments became hook calls
        self._site_count = 0
        self.labels: dict[int, str] = {}

    def _site(self, subject: ast.AST | str) -> ast.expr:
        """Call it before visiting `subject`, while that still reads as the user wrote it."""
        self._site_count += 1
        site = zlib.crc32(f"{self._file}:{self._site_count}".encode())
        if self._is_users:
            label = subject if isinstance(subject, str) else ast.unparse(subject)
            self.labels[site] = label.replace(UNPACKED, "the unpacked value")
        return ast.Constant(site | LIBRARY_SITE * self._is_standard)

    @staticmethod
    def _hook(at: ast.AST, name: str, *args: ast.expr) -> ast.expr:
        function = ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load())
        return _on_first_line(ast.Call(function, list(args), []), at)

    def _through(self, name: str, node: ast.expr, *extra: bool) -> ast.expr:
        if isinstance(node, ast.Constant):
            return node
        return self._hook(node, name, self._site(node), self.visit(node), *map(ast.Constant, extra))

    def _condition(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp):
            visited: ast.expr = self.visit(node)
            return visited
        return self._through("test", node)

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        block = ast.Module(statements, [])
        self.generic_visit(block)
        return block.body

    def _mangled(self, name: str) -> str:
        is_private = name.startswith("__") and not name.endswith("__") and self._class.strip("_")
        return f"_{self._class.lstrip('_')}{name}" if is_private else name

    # Places: names, attributes and items

    def _name_hook(self, at: ast.AST, shared: SharedName, form: str, *extra: ast.expr) -> ast.expr:
        site, name = self._site(shared.name), ast.Constant(shared.name)
        if shared.scope == "global":
            holder = self._hook(at, "namespace")
        else:
            parameters = ast.arguments([], [], ast.arg(CELL_GETTER), [], [], None, [])
            holder = ast.Lambda(parameters, ast.Name(shared.name, ast.Load()))
        return self._hook(at, form.format(shared.scope), site, name, holder, *extra)

    def _place(self, node: ast.expr, *, is_stored: bool) -> ast.expr | None:
        if isinstance(node, ast.Attribute):
            site, name = self._site(node), ast.Constant(self._mangled(node.attr))
            return self._hook(node, "Attribute", site, self.visit(node.value), name)
        if isinstance(node, ast.Subscript):
            site, container = self._site(node.value), self.visit(node.value)
            keys = ast.Attribute(ast.Name(HOOKS, ast.Load()), "KEY", ast.Load())
            key = ast.Subscript(keys, self.visit(node.slice), ast.Load())
            return self._hook(node, "Item", site, container, key)
        for shared in self._names.at(node, is_stored=is_stored):
            if isinstance(node, ast.Name) and shared.name == self._mangled(node.id):
                if is_stored and shared.scope == "cell":
                    self._rebound.add(shared.name)
                return self._name_hook(node, shared, "{}_place")
        return None

    def _visit_place(self, node: ast.Name | ast.Attribute | ast.Subscript) -> ast.expr:
        place = self._place(node, is_stored=not isinstance(node.ctx, ast.Load))
        return _on_first_line(ast.Attribute(place, "value", node.ctx), node) if place else node

    visit_Subscript = _visit_place  # noqa: N815

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            return self._visit_place(node)
        site, name = self._site(node), self._mangled(node.attr)
        constants = ast.Constant(name), ast.Constant(offset_of(name))
        return self._hook(node, "load_attribute", site, self.visit(node.value), *constants)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            return self._visit_place(node)
        if hasattr(builtins, node.id) and node.id not in self._names.stored:
            return node
        for shared in self._names.at(node, is_stored=False):
            if shared.name == self._mangled(node.id):
                offset = ast.Constant(offset_of(shared.name))
                announce = self._name_hook(node, shared, "read_{}", offset)
                return ast.copy_location(ast.BoolOp(ast.Or(), [announce, node]), node)
        return node

    def _storing(self, at: ast.AST, value: ast.expr, names: list[SharedName]) -> ast.expr:
        """For the bindings whose target has to stay a bare name."""
        places = [self._name_hook(at, shared, "{}_place") for shared in names]
        return self._hook(at, "before_store", value, *places) if places else value

    def _announce(self, at: ast.AST, names: list[SharedName]) -> list[ast.stmt]:
        statement = ast.Expr(self._storing(at, ast.Constant(None), names))
        return [ast.copy_location(statement, at)] if names else []

    # Assignments

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        # In `a, b = b, a` the tuple is nobody else's, unless the target nests a deeper unpacking.
        nested = sum(is_unpacking(part) for target in node.targets for part in ast.walk(target))
        unpacks = nested > (len(node.targets) == 1 and is_unpacking(node.value))
        hook = "unpack" if len(node.targets) == 1 and is_unpacking(node.targets[0]) else "inspect"
        node.value = self._through(hook, node.value) if unpacks else self.visit(node.value)
        node.targets = [self.visit(target) for target in node.targets]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        if node.value:
            node.value, node.target = self.visit(node.value), self.visit(node.target)
            node.simple &= isinstance(node.target, ast.Name)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        site, operator = self._site(node.target), ast.Constant(type(node.op).__name__)
        place = self._place(node.target, is_stored=True)
        if place:
            old = self._hook(node, "load_for_update", place)
            update = self._hook(node, "update", site, operator, old, self.visit(node.value))
            return ast.copy_location(ast.Expr(update), node)
        assert isinstance(node.target, ast.Name)
        old = ast.Name(node.target.id, ast.Load())
        new = self._hook(node, "operate_in_place", site, operator, old, self.visit(node.value))
        return ast.copy_location(ast.Assign([node.target], new), node)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        names = self._names.stored_within(node.target)
        node.value = self._storing(node, self.visit(node.value), names)
        return node

    # Expressions

    def visit_Call(self, node: ast.Call) -> ast.expr:
        callee = node.func
        subject = callee.value if isinstance(callee, ast.Attribute) else (*node.args, callee)[0]
        node.func = self._hook(node, "callee", self._site(subject), self.visit(callee))
        if len(node.args) == 3 and not any(isinstance(each, ast.Starred) for each in node.args):
            node.func = self._hook(node, "noting_class", node.func)
        is_consumer = isinstance(callee, ast.Name) and callee.id in _CONSUMERS - self._names.stored
        is_fold = isinstance(callee, ast.Name) and callee.id in _FOLDS - self._names.stored
        if is_fold and len(node.args) == 1 and all(k.arg != "key" for k in node.keywords):
            self._folded.update(node.args)
        node.args = [
            self._hook(each, "Private", self.visit(each))
            if is_consumer and isinstance(each, ast.GeneratorExp)
            else self.visit(each)
            for each in node.args
        ]
        for keyword in node.keywords:
            value = keyword.value
            keyword.value = self.visit(value) if keyword.arg else self._through("test", value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return self._operation(node, node.op, node.left, node.right)

    def _operation(self, at: ast.AST, op: ast.AST, left: ast.expr, right: ast.expr) -> ast.expr:
        site, operator = self._site(left), ast.Constant(type(op).__name__)
        return self._hook(at, "operate", site, operator, self.visit(left), self.visit(right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        node.operand = self._through("test", node.operand)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        by_identity = [isinstance(op, ast.Is | ast.IsNot) for op in node.ops]
        if all(by_identity):
            self.generic_visit(node)
            return node
        if len(node.ops) == 1 and not isinstance(node.ops[0], ast.In | ast.NotIn):
            return self._operation(node, node.ops[0], node.left, node.comparators[0])
        hook = "inspect" if any(by_identity) else "Operand"
        node.left, *node.comparators = (
            self._hook(operand, hook, self._site(operand), self.visit(operand))
            for operand in (node.left, *node.comparators)
        )
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        node.values = [self._condition(value) for value in node.values]
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.expr:
        is_load = isinstance(node.ctx, ast.Load)
        node.value = self._through("iterate", node.value) if is_load else self.visit(node.value)
        return node

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        node.values = [
            self.visit(value) if key else self._through("test", value)
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        node.keys = [key and self._through("hashed", key) for key in node.keys]
        return node

    def visit_Set(self, node: ast.Set) -> ast.expr:
        for index, each in enumerate(node.elts):
            if isinstance(each, ast.Starred):
                each.value = self._through("hashed_each", each.value)
            else:
                node.elts[index] = self._through("hashed", each)
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        node.value = self._through("inspect", node.value)
        node.format_spec = node.format_spec and self.visit(node.format_spec)
        return node

    def visit_Yield(self, node: ast.Yield | ast.YieldFrom) -> ast.expr:
        value = node.value or ast.copy_location(ast.Constant(None), node)
        value = self.visit(value) if type(node) is ast.Yield else self._through("delegate", value)
        node.value = self._hook(node, GUARDED_YIELD, value) if node in self._guarded else value
        return node

    visit_YieldFrom = visit_Yield  # noqa: N815

    def _visit_comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    ) -> ast.expr:
        clauses, node.generators = node.generators, []
        self.generic_visit(node)
        if isinstance(node, ast.SetComp):
            node.elt = self._hook(node.elt, "hashed", self._site("a key"), node.elt)
        elif isinstance(node, ast.DictComp):
            node.key = self._hook(node.key, "hashed", self._site("a key"), node.key)
        is_fold = node in self._folded and not isinstance(node, ast.DictComp)
        hook = "fold" if is_fold or isinstance(node, ast.SetComp) else "iterate"
        for clause in (part for each in clauses for part in unpack_apart(each)):
            if clause.is_async:  # its items come from Python code, which has hooks of its own
                clause.iter = self.visit(clause.iter)
            else:
                clause.iter = self._through(hook, clause.iter, is_unpacking(clause.target))
            clause.ifs = [self._condition(test) for test in clause.ifs]
            if names := self._names.stored_within(clause.target):
                item = f"__kit_item_{self._site_count}__"
                outer = ast.comprehension(ast.Name(item, ast.Store()), clause.iter, [], 0)
                outer.is_async, clause.is_async = clause.is_async, 0
                node.generators.append(outer)
                value = self._storing(clause.target, ast.Name(item, ast.Load()), names)
                clause.iter = ast.Tuple([value], ast.Load())
            node.generators.append(clause)
        return node

    visit_ListComp = visit_SetComp = _visit_comprehension  # noqa: N815
    visit_DictComp = visit_GeneratorExp = _visit_comprehension  # noqa: N815

    # Control flow

    def _visit_test(self, node: ast.If | ast.IfExp | ast.Assert | ast.While) -> ast.AST:
        test, node.test = self._condition(node.test), ast.Constant(None)
        self.generic_visit(node)
        node.test = test
        return node

    visit_If = visit_IfExp = visit_Assert = _visit_test  # noqa: N815

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        self._site_count += 1
        run = f"__kit_loop_{self._site_count}__"
        self._visit_test(node)
        if self._is_standard:
            return [node]
        head = self._hook(node.test, "loop_head", ast.Name(run, ast.Load()))
        node.test = ast.BoolOp(ast.Or(), [head, node.test])
        start = ast.Assign([ast.Name(run, ast.Store())], self._hook(node, "new_loop"))
        return [ast.copy_location(start, node), node]

    def visit_For(self, node: ast.For) -> ast.stmt:
        node.iter = self._through("iterate", node.iter, is_unpacking(node.target))
        node.target = self.visit(node.target)
        node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        return node

    def visit_AsyncFor(self, node: ast.AsyncFor) -> ast.AST:
        node.target = unpack_within(node.body, node.target, node.iter)
        return self.generic_visit(node)

    def visit_With(self, node: ast.With | ast.AsyncWith) -> ast.stmt:
        for place, item in enumerate(node.items, 1):
            if item.optional_vars and is_unpacking(item.optional_vars):
                if later := node.items[place:]:
                    node.body = [ast.copy_location(type(node)(later, node.body), node)]
                del node.items[place:]
                item.optional_vars = unpack_within(node.body, item.optional_vars, item.context_expr)
        for item in node.items:
            value, is_async = item.context_expr, isinstance(node, ast.AsyncWith)
            item.context_expr = self.visit(value) if is_async else self._through("manage", value)
            item.optional_vars = item.optional_vars and self.visit(item.optional_vars)
        node.body = self._block(node.body)
        return node

    visit_AsyncWith = visit_With  # noqa: N815

    def visit_Match(self, node: ast.Match) -> ast.stmt:
        node.subject = self._through("inspect", node.subject, True)
        for case in node.cases:
            captures = self._announce(case.pattern, self._names.stored_within(case.pattern))
            case.guard = case.guard and self._condition(case.guard)
            case.body = captures + self._block(case.body)
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if not self._is_users or not node.exc or isinstance(node.exc, ast.Call):
            return self.generic_visit(node)
        node.exc = self._through("before_raise", node.exc)
        node.cause = node.cause and self.visit(node.cause)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.body[:0] = self._announce(node, self._names.at(node, is_stored=True))
        return node

    # Definitions. Annotations are left alone, since some libraries read them as text.

    def _as_written(self, node: ast.AST) -> ast.AST:
        return node

    visit_arg = visit_TypeAlias = _as_written  # noqa: N815
    visit_TypeVar = visit_TypeVarTuple = visit_ParamSpec = _as_written  # noqa: N815

    def _visit_binding(self, node: _Binding) -> list[ast.stmt]:
        names = self._names.at(node, is_stored=True)
        return [*self._announce(node, names), node, *self._announce(node, names)]

    visit_Import = _visit_binding  # noqa: N815

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.module == "__future__":
            return [node]
        module = ast.Constant(node.module or "")
        read = ast.Expr(self._hook(node, "before_import", self._site(node.module or ""), module))
        return [ast.copy_location(read, node), *self._visit_binding(node)]

    def _visit_function(self, node: _Function) -> list[ast.stmt]:
        if f"{self._class}.{node.name}".lstrip(".") in self._unseen:
            unseen = ast.With([ast.withitem(self._hook(node, "Unseen"))], node.body)
            node.body = [ast.copy_location(unseen, node)]
            return [node]
        self._guarded.update(() if self._is_standard else guarded_yields(node))
        node.decorator_list = [self._through("callee", each) for each in node.decorator_list]
        node.args = self.visit(node.args)
        outer, self._rebound = self._rebound, set()
        has_docstring = ast.get_docstring(node) is not None
        entry = ast.copy_location(ast.Expr(self._hook(node, "enter")), node)
        node.body = self._block(node.body)
        node.body.insert(has_docstring, entry)
        if self._rebound:
            # Never runs, but keeps these variables local to the function.
            targets: list[ast.expr] = [ast.Name(n, ast.Store()) for n in sorted(self._rebound)]
            binding = ast.Assign(targets, ast.Constant(None))
            node.body.append(ast.If(ast.Constant(False), [binding], []))
        self._rebound = outer
        return self._visit_binding(node)

    visit_FunctionDef = visit_AsyncFunctionDef = _visit_function  # noqa: N815

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        self.generic_visit(node)
        node.body = ast.BoolOp(ast.Or(), [self._hook(node, "enter"), node.body])
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> list[ast.stmt]:
        body, decorators, node.body, node.decorator_list = node.body, node.decorator_list, [], []
        self.generic_visit(node)
        born = ast.Attribute(ast.Name(HOOKS, ast.Load()), "note_class", ast.Load())
        node.decorator_list = [self._through("callee", each) for each in decorators]
        node.decorator_list.append(_on_first_line(born, node))
        outer = self._class, self._rebound
        self._class, self._rebound = node.name, set()
        node.body = self._block(body)
        self._class, self._rebound = outer
        return self._visit_binding(node)
