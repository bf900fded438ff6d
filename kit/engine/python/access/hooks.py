"""What rewritten code calls. Each hook does just what the code that it replaces would have."""

import itertools
import operator
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodDescriptorType
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.protocol.fields import BEGINS_ACCESS, LIST_BYTES
from kit.engine.python.access import built_ins, lifetimes, notes, out_of_step, pins, sharing, usage
from kit.engine.python.access.built_ins import CONTAINERS, READS, READS_INSIDE
from kit.engine.python.access.calls import callee
from kit.engine.python.access.classes import note_class, noting_class
from kit.engine.python.access.muting import Unseen
from kit.engine.python.access.places import Attribute, Item, Place, Variable, load_attribute
from kit.engine.python.access.sharing import show_container
from kit.engine.python.access.usage import ATOMS
from kit.engine.python.inputs import durations, set_orders, shards
from kit.engine.python.inputs.addresses import Arbitrary
from kit.engine.python.loading import on_demand, sources

__all__ = ["Attribute", "Item", "Unseen", "callee", "load_attribute", "note_class", "noting_class"]

_OPERATOR_NAMES = {
    "Add": "add",
    "Sub": "sub",
    "Mult": "mul",
    "MatMult": "matmul",
    "Div": "truediv",
    "FloorDiv": "floordiv",
    "Mod": "mod",
    "Pow": "pow",
    "LShift": "lshift",
    "RShift": "rshift",
    "BitOr": "or",
    "BitXor": "xor",
    "BitAnd": "and",
}
_OPERATORS = {node: getattr(operator, f"__{name}__") for node, name in _OPERATOR_NAMES.items()}
_OPERATORS |= {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
}
_IN_PLACE = {node: getattr(operator, f"__i{name}__") for node, name in _OPERATOR_NAMES.items()}


class _Key:
    def __getitem__(self, key: object) -> object:
        return key


KEY = _Key()


def enter() -> None:
    """Starts each function, which C may have called."""
    if Unseen.current and sys._getframe(1).f_code.co_filename in sources.shown:
        Unseen.current.__exit__()
    if scheduler.keeps_journal:
        notes.note_entry(sys._getframe(1), scheduler.c_depth())
        notes.note_position()
    scheduler.enter()
    if not sharing.is_plain:
        sharing.interrupt_built_in(sys._getframe(1))


namespace = globals  # the program may have another use for that name


def cell_place(site: int, name: str, getter: FunctionType) -> Variable:
    assert getter.__closure__
    return Variable(site, getter.__closure__[0], name)


def read_global(site: int, name: str, holder: dict[str, object], offset: int) -> None:
    if name in out_of_step.by_name:
        out_of_step.check(holder, name)
    if sharing.is_plain:
        scheduler.use(site, holder, offset, 1, BEGINS_ACCESS)
        return
    sharing.read(site, holder, offset)
    if scheduler.keeps_journal:
        Variable(site, holder, name).show(False)


def read_cell(site: int, name: str, getter: Any, offset: int) -> None:
    read_global(site, name, getter.__closure__[0], offset)


def global_place(site: int, name: str, holder: dict[str, object]) -> Variable:
    return Variable(site, holder, name)


def before_store[T](value: T, *variables: Variable) -> T:
    sharing.access(variables[0].site, *(variable.use(True) for variable in variables))
    return value


def before_import(site: int, module: str) -> None:
    if module in sys.modules:
        sharing.access(site, usage.whole(vars(sys.modules[module]), False))


def load_for_update(place: Place) -> tuple[Place, object, int, int]:
    """Sums are alike in any order: see c/core/recollection.c and c/cpython/elision.c."""
    left, section = None, scheduler.begin_adding()
    try:
        return place, (left := place.load()), scheduler.hold_sight(), section
    finally:
        if section:
            scheduler.end_adding(type(left) is int and place.holds_plainly(left))


def update(site: int, node: str, loaded: tuple[Place, object, int, int], right: object) -> None:
    place, left, sight, section = loaded
    result = operate_in_place(site, node, left, right)
    is_count = node in ("Add", "Sub") and type(left) is type(right) is int
    if sight and is_count and right and place.holds_plainly(left):
        scheduler.add_to_sight(sight)
    is_whole = section and section == scheduler.begin_adding()
    try:
        place.store(result)
    finally:
        if section:
            scheduler.end_adding(is_count and is_whole)


def _apply(site: int, operation: Callable[[Any, Any], object], left: object, right: object) -> Any:
    if type(left) in ATOMS and type(right) in ATOMS:
        return operation(left, right)
    operands = [each for each in (left, right) if type(each) is not BuiltinFunctionType]
    looks_up_keys = operation is operator.mod and type(left) is str and "%(" in left
    gained = usage.gaining_keys(right) if looks_up_keys else []
    return sharing.perform(
        site, lambda: usage.reachable(operands, READS) + gained, lambda: operation(left, right)
    )


def operate(site: int, node: str, left: object, right: object) -> object:
    if durations.are_followed:
        durations.note_operation(site, node, left, right)
    if shards.hashes and (shard := shards.shard_of(node, left, right)) is not None:
        return shard
    if type(left) in ATOMS and type(right) in ATOMS:
        return _OPERATORS[node](left, right)
    result = _apply(site, _OPERATORS[node], left, right)
    show_container(site, left)
    return result


def operate_in_place(site: int, node: str, left: object, right: object) -> object:
    if shards.hashes and (shard := shards.shard_of(node, left, right)) is not None:
        return shard
    if type(left) in ATOMS:
        if type(right) in ATOMS:
            return _IN_PLACE[node](left, right)
        return _apply(site, _IN_PLACE[node], left, right)
    if type(getattr(type(left), f"__{_IN_PLACE[node].__name__}__", None)) is FunctionType:
        result = _IN_PLACE[node](inspect(site, left), right)  # which reports for itself
    else:
        if set_orders.is_set(right) and issubclass(type(left), list | deque):
            right = set_orders.in_order(right)
        result = sharing.consume(
            site,
            lambda: usage.surface(left, True) + usage.reachable([right], READS),
            lambda: _IN_PLACE[node](left, right),
        )
    show_container(site, left, writes=True)
    return result


def _comparison(operation: Callable[[Any, Any], object]) -> Any:
    def compare(self: "Operand", other: "Operand") -> object:
        if durations.are_followed:
            durations.compare(self.site, self.value, other.value)
        result = _apply(self.site, operation, self.value, other.value)
        show_container(self.site, self.value)
        return result

    return compare


class Operand:
    """Wraps each side of `in`, or of a chain such as `a < b < c`, which then stays as it is."""

    __slots__ = ("site", "value")

    def __init__(self, site: int, value: object) -> None:
        self.site, self.value = site, value

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = None  # type: ignore[assignment]

    def __contains__(self, other: "Operand") -> bool:
        container: Any = self.value
        key = other.value
        if durations.are_followed and type(container) is range:
            durations.compare(self.site, key, container.start)
            durations.compare(self.site, key, container.stop)
        if type(container) in ATOMS and type(key) in ATOMS:
            return key in container
        survey = partial(usage.searching, container, key)
        run = sharing.perform if issubclass(type(container), dict | set) else sharing.consume
        found = run(self.site, survey, lambda: key in container)
        show_container(self.site, container)
        return found


def test[T](site: int, value: T) -> T:
    """Comes just before Python looks at the value's truth, or copies its items."""
    if type(value) not in ATOMS:
        sharing.access_surveyed(site, lambda: usage.surface(value))
        show_container(site, value)
    return value


def inspect[T](site: int, value: T, looks_inside: bool = False) -> T:
    """Comes just before Python formats, matches or unpacks the value."""
    if type(value) not in ATOMS:
        effect = READS_INSIDE if looks_inside else READS
        sharing.access_surveyed(site, lambda: usage.reachable([value], effect))
        show_container(site, value)
    return value


def before_raise[T](site: int, error: T) -> T:
    """An exception that is kept and raised again is changed each time."""
    if issubclass(type(error), BaseException):
        names = "__cause__", "__context__", "__traceback__"
        sharing.access_aside(site, *(usage.field(error, name, True) for name in names))
    return error


def unpack(site: int, value: Any) -> Any:
    """An `__iter__` that is written in Python may hand out an iterator over anything."""
    if type(getattr(type(value), "__iter__", None)) is FunctionType or set_orders.is_set(value):
        return iterate(site, value, True, is_nested=True)
    return inspect(site, value)


def hashed[T](site: int, key: T) -> T:
    """Comes just before a display or a comprehension makes it a key."""
    return inspect(site, key) if _has_generated_hash(key) else key


def _has_generated_hash(key: Any) -> bool:
    kind = type(key)
    if kind is tuple:
        return any(map(_has_generated_hash, key))
    return kind not in ATOMS and usage.is_generated(built_ins.member_of(kind, "__hash__"))


def hashed_each(site: int, keys: Iterable[object]) -> Iterator[object]:
    return (hashed(site, key) for key in iterate(site, keys, shows_order=False))


class _BuiltInManager:
    """Makes calls of what `with` would do unseen, such as closing a buffer."""

    def __init__(self, site: int, manager: Any) -> None:
        self._site, self._manager = site, manager

    def __enter__(self) -> object:
        return callee(self._site, self._manager.__enter__)()

    def __exit__(self, *exception: object) -> object:
        return callee(self._site, self._manager.__exit__)(*exception)


def manage(site: int, manager: object) -> object:
    """Comes just before `with` enters it. A real lock or a file would block unseen."""
    kind: type = type(manager)
    if issubclass(type(manager), usage.Model) or not scheduler.is_watching:
        return manager
    if name := built_ins.unknown_base(kind):
        built_ins.refuse(name)
    is_built_in = type(built_ins.member_of(kind, "__exit__")) is MethodDescriptorType
    return _BuiltInManager(site, manager) if is_built_in else manager


def guarded_yield[T](value: T) -> T:
    """Dropping the generator here would run more of it, unless a `with` is sure to finish it."""
    if not lifetimes.matter and not Unseen.current:
        caller = sys._getframe(1).f_back
        while caller and caller.f_code.co_filename.startswith(sources.MODELS):
            caller = caller.f_back
        if not caller or caller.f_code.co_qualname != "_GeneratorContextManager.__enter__":
            lifetimes.begin_to_matter()
    return value


class Private(usage.Model):
    """A generator expression that only the built-in which consumes it can reach."""

    def __init__(self, generator: "GeneratorType[object, None, None]") -> None:
        self._generator = generator
        on_demand.watch_returns(generator.gi_code)

    def __iter__(self) -> Iterator[object]:
        return self._generator

    def __next__(self) -> object:
        return next(self._generator)


def iterate(
    site: int,
    iterable: Iterable[object],
    unpacks: bool = False,
    *,
    shows_order: bool = True,
    is_nested: bool = False,  # then an item may as well be kept whole
) -> Iterable[object]:
    if type(iterable) in ATOMS or (type(iterable) is tuple and not unpacks):
        return iterable
    if type(iterable) is list and sharing.is_plain and not unpacks:
        sharing.read(site, iterable, 0, LIST_BYTES)
        return _list_items(site, iterable)
    if iterable is sys.modules:
        built_ins.refuse_beside_threads(site, "a loop over sys.modules")
    is_open = shows_order and set_orders.is_set(iterable)
    ordered = set_orders.in_order(iterable) if is_open else iterable
    iterator = sharing.perform(site, lambda: usage.surface(iterable), lambda: iter(ordered))
    # A container's iterator is new and nobody else's. Any other may be shared, or lead anywhere.
    source = iterable if type(iterable) in CONTAINERS else iterator
    return _items(site, source, iterator, (inspect if is_nested else unpack) if unpacks else None)


def fold(site: int, iterable: Iterable[object], unpacks: bool) -> Iterable[object]:
    """For a comprehension whose result is the same in any order, as a sum is."""
    if set_orders.are_searched or not set_orders.is_set(iterable):
        return iterate(site, iterable, unpacks)
    return set_orders.folded(iterable, iterate(site, iterable, unpacks, shows_order=False))


def _list_items(site: int, items: list[object]) -> Iterator[object]:
    sharing.read(site, items, 0, LIST_BYTES)
    for item in items:
        yield item
        sharing.read(site, items, 0, LIST_BYTES)


def _items(
    site: int, source: object, iterator: Iterator[object], look: Callable[[int, Any], Any] | None
) -> Generator[Any, None, object]:
    run = sharing.consume if type(iterator) is itertools.chain else sharing.perform
    while True:
        try:
            item = run(site, lambda: usage.surface(source), iterator.__next__)
        except StopIteration as end:
            return end.value
        finally:
            show_container(site, source)
        yield look(site, item) if look else item


def delegate(site: int, iterable: Iterable[object]) -> Iterable[object]:
    """For `yield from`, which must still reach a generator's `send` and `throw`."""
    return test(site, iterable) if type(iterable) is GeneratorType else iterate(site, iterable)


new_loop = itertools.count().__next__


def loop_head(run: int) -> None:
    """Shared variables report their own changes, so the loop's state is its plain locals."""
    frame = sys._getframe(1)
    code = frame.f_code
    state: list[object] = [run]
    if code.co_varnames:
        state += [
            (name, _identity(value))
            for name, value in notes.locals_of(frame)
            if name in code.co_varnames and name not in code.co_cellvars
        ]
    sharing.prepare()
    if not lifetimes.matter and scheduler.has_scratch():
        pins.release_dead_objects()
    scheduler.loop_head(hash(repr(state)) % (1 << 64))


def _identity(value: object) -> object:
    if type(value) is int or type(value) is Arbitrary:
        return hex(value)
    if type(value) in ATOMS:
        return (value,)
    pins.pin(value)
    pins.in_loop_state.add(id(value))
    return id(value)
