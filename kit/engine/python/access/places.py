"""Variables, attributes and items. Rewritten code loads, stores and deletes a place's `value`."""

import builtins
import ctypes
from collections import defaultdict
from functools import partial
from operator import delitem, setitem
from threading import local
from types import CellType, CodeType, FrameType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any
from weakref import ProxyTypes

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.protocol.fields import (
    ALSO_IN_CLASSES,
    BEGINS_ACCESS,
    CHANGES,
    IS_TOUCH,
    WRITES,
    offset_of,
)
from kit.engine.python.access import (
    classes,
    extensions,
    identity,
    lifetimes,
    out_of_step,
    sharing,
    usage,
)
from kit.engine.python.access.built_ins import (
    CONTAINERS,
    READS,
    READS_INSIDE,
    is_vouched,
    member_of,
    native_bases,
)
from kit.engine.python.access.usage import ATOMS, C_DATA, Use
from kit.engine.python.inputs import durations
from kit.engine.python.loading import sources

_ABSENT = object()
_WITHOUT_OWN_ATTRIBUTES = ATOMS | {tuple, frozenset, CodeType, FrameType, *CONTAINERS}
_UNUSUAL = (type, ModuleType, local, C_DATA)
_READ_BY_A_CALL = ("__code__", "__defaults__", "__kwdefaults__")
_BUILT_IN_SLOT = type(object.__setattr__)
_LOADS_ATTRIBUTE = BEGINS_ACCESS | ALSO_IN_CLASSES

_ordinary: set[type] = set()  # classes for which a load has been found to need no care
_thread_locals: defaultdict[int, dict[int, dict[str, object]]] = defaultdict(dict)


def drop_thread_locals() -> None:
    """Python would do it later, when the finalizers that follow could land on another thread."""
    if lifetimes.matter:
        for values in _thread_locals.pop(scheduler.current_thread(), {}).values():
            values.clear()


def _attribute_holder(holder: Any) -> object:
    kind: Any = type(holder)
    if issubclass(kind, local):
        identity.ask()
        return local.__getattribute__(holder, "__dict__")
    return vars(holder) if issubclass(kind, ModuleType) else holder


def _announce_store(
    site: int, holder: object, values: dict[str, object], name: str, value: object, flags: int
) -> None:
    if scheduler.begin_access(site):
        flags |= IS_TOUCH
    if values.get(name, _ABSENT) is not value:
        flags |= CHANGES
    scheduler.use(site, holder, offset_of(name), 1, flags)


class Place:
    __slots__ = ("holder", "name", "site")

    def __init__(self, site: int, holder: Any, name: Any) -> None:
        self.site, self.holder, self.name = site, holder, name

    def load(self) -> Any:
        raise NotImplementedError

    def store(self, value: object) -> None:
        raise NotImplementedError

    def delete(self) -> None:
        raise NotImplementedError

    def holds_plainly(self, value: object) -> bool:
        """Whether the value is there, and none of the program's code loads or stores it."""
        raise NotImplementedError

    def __init_subclass__(cls) -> None:
        cls.value = property(cls.load, cls.store, cls.delete)  # type: ignore[attr-defined]


class Variable(Place):
    """A global, whose holder is a dict, or a closure's variable, whose holder is a cell."""

    __slots__ = ()

    def use(self, writes: bool, changes: bool = True) -> Use:
        return self.holder, offset_of(self.name), 1, writes, changes

    def holds_plainly(self, value: object) -> bool:
        return True

    def peek(self) -> Any:
        try:
            is_cell = isinstance(self.holder, CellType)
            return self.holder.cell_contents if is_cell else self.holder[self.name]
        except (KeyError, ValueError):
            error = UnboundLocalError if isinstance(self.holder, CellType) else NameError
            raise error(f"name {self.name!r} is not defined") from None

    def show(self, writes: bool) -> None:
        if scheduler.keeps_journal:
            try:
                value = self.peek()
            except NameError:
                return
            sharing.show(self.site, self.holder, self.name, writes, value)

    def load(self) -> Any:
        sharing.read(self.site, self.holder, offset_of(self.name))
        self.show(False)
        return self.peek()

    def _replacing(self, value: object) -> list[Use]:
        try:
            old = self.peek()
        except NameError:
            old = _ABSENT
        return [self.use(True, old is not value), *usage.dropping(old)]

    def store(self, value: object) -> None:
        if sharing.is_plain and type(self.holder) is dict:
            _announce_store(self.site, self.holder, self.holder, self.name, value, WRITES)
            self.holder[self.name] = value
            return
        sharing.access_surveyed(self.site, lambda: self._replacing(value))
        if scheduler.keeps_journal:
            sharing.show(self.site, self.holder, self.name, True, value)
        if isinstance(self.holder, CellType):
            self.holder.cell_contents = value
        else:
            self.holder[self.name] = value

    def delete(self) -> None:
        sharing.access_surveyed(self.site, lambda: self._replacing(_ABSENT))
        self.peek()
        if isinstance(self.holder, CellType):
            del self.holder.cell_contents
        else:
            del self.holder[self.name]


class Attribute(Place):
    __slots__ = ()

    def _uses(self, writes: bool, changes: bool = True) -> list[Use]:
        holder, name = self.holder, self.name
        if type(holder) in ProxyTypes:
            behind = Attribute(self.site, usage.referent(holder), name)
            lives = usage.following(holder)
            return lives if behind.holder is None else lives + behind._uses(writes, changes)
        if issubclass(type(holder), C_DATA) and not callable(holder):
            return [usage.memory(holder, writes)]
        if issubclass(type(holder), type):
            names = (name, usage.SPECIAL_METHODS) if writes and name[:2] == "__" else (name,)
            uses = [usage.field(usage.CLASSES, each, writes, changes) for each in names]
            if writes:
                uses.append(usage.field(usage.of_class(holder), name, True, changes))
            return uses
        if writes and name in ("__dict__", "__class__") and scheduler.is_watching:
            not_modelled(f"an assignment to {name}")
        if name == "__dict__":
            usage.expose_attributes(holder)
        own_name = classes.name_of_slot(type(holder), name)
        own = usage.field(_attribute_holder(holder), own_name, writes, changes)
        uses = [usage.field(usage.CLASSES, name, False), own]
        kind: Any = type(holder)
        if extensions.vouched and is_vouched(kind):
            is_method = callable(member_of(kind, name))  # anything else may run its code
            return uses if is_method else [*uses, usage.EXTENSIONS]
        return uses

    def _show(self, writes: bool, value: object) -> None:
        if scheduler.keeps_journal and not issubclass(type(self.holder), (C_DATA, *ProxyTypes)):
            sharing.show(self.site, _attribute_holder(self.holder), self.name, writes, value)

    def load(self) -> Any:
        return load_attribute(self.site, self.holder, self.name, offset_of(self.name))

    def holds_plainly(self, value: object) -> bool:
        kind: Any = type(self.holder)
        accessors = (member_of(kind, name) for name in ("__getattribute__", "__setattr__"))
        if issubclass(kind, _UNUSUAL) or any(type(x) is not _BUILT_IN_SLOT for x in accessors):
            return False
        member = member_of(kind, self.name)
        if type(member) is MemberDescriptorType:  # of `__slots__`, as a built-in's may not be
            return not native_bases(kind) and member_of(kind, "__getattr__") is None
        own = usage.attributes_of(self.holder) or {}
        return type(member) in ATOMS and own.get(self.name) is value

    def load_with_care(self) -> Any:
        kind = type(self.holder)
        if kind is local:
            identity.ask()
        if kind in _WITHOUT_OWN_ATTRIBUTES or kind is local:
            return getattr(self.holder, self.name)
        load = partial(getattr, self.holder, self.name)
        if getter := classes.unseen_getter(kind, self.name):
            survey = partial(usage.reachable, [self.holder, getter], READS_INSIDE)
            return sharing.perform(self.site, survey, load)
        if kind in ProxyTypes:
            sharing.access_surveyed(self.site, lambda: self._uses(False))
        else:
            sharing.access(self.site, *self._uses(False))
        value = load()
        self._show(False, value)
        return value

    def store(self, value: object) -> None:
        holder, name = self.holder, self.name
        kind: Any = type(holder)
        if (
            sharing.is_plain
            and kind.__dictoffset__
            and not issubclass(kind, _UNUSUAL)
            and not classes.has_detours(kind)
            and name[:2] != "__"
            and not extensions.vouched
        ):
            values = usage.attributes_of(holder) or {}
            _announce_store(self.site, holder, values, name, value, WRITES | ALSO_IN_CLASSES)
            setattr(holder, name, value)
        else:
            self._store_with_care(value)

    def _before_change(self, value: object) -> None:
        """No hook comes before the use of a built-in's name, a function's parts or an operator."""
        is_part = type(self.holder) is FunctionType and self.name in _READ_BY_A_CALL
        is_unseen = self.holder is builtins or (is_part and self.site in sources.labels)
        if issubclass(type(self.holder), type):
            is_unseen = classes.changes_special_method(self.holder, self.name, value)
        if is_unseen and scheduler.is_watching and scheduler.thread_count() > 1:
            sharing.prepare()
            scheduler.point()
            others = set(range(scheduler.thread_count())) - {scheduler.current_thread()}
            if not all(map(scheduler.has_ended, others)):
                scheduler.doubt(
                    b"changed a built-in, a function or a special method while another thread may "
                    b"use it"
                )

    def _store_with_care(self, value: object) -> None:
        kind: Any = type(self.holder)
        self._before_change(value)

        def survey() -> list[Use]:
            own = None if issubclass(kind, C_DATA) else usage.attributes_of(self.holder)
            old = (own or {}).get(self.name, _ABSENT)
            return self._uses(True, old is not value) + usage.dropping(old)

        if issubclass(kind, local):
            values: Any = _attribute_holder(self.holder)
            _thread_locals[scheduler.current_thread()][id(values)] = values
            sharing.access(self.site, usage.field(values, self.name, True))
        else:
            sharing.access_surveyed(self.site, survey)
            self._show(True, value)
        setattr(self.holder, self.name, value)
        if issubclass(kind, type) and classes.is_detour(self.name, value):
            classes.has_detours.cache_clear()
            _ordinary.clear()

    def delete(self) -> None:
        self._before_change(None)
        sharing.access(self.site, *self._uses(True))
        delattr(self.holder, self.name)


def load_attribute(site: int, holder: Any, name: str, offset: int) -> Any:
    kind: Any = type(holder)
    if name in out_of_step.by_name:
        out_of_step.check(holder, name)
    is_usual = sharing.is_plain and kind in _ordinary and name != "__dict__"
    if is_usual and type(scheduler.member_of(kind, name)) is not property:
        scheduler.use(site, holder, offset, 1, _LOADS_ATTRIBUTE)
        return getattr(holder, name)
    try:
        if not sharing.is_plain or name == "__dict__" or (extensions.vouched and is_vouched(kind)):
            return Attribute(site, holder, name).load_with_care()
        if kind is ModuleType:
            scheduler.use(site, holder.__dict__, offset, 1, _LOADS_ATTRIBUTE)
        elif kind not in _WITHOUT_OWN_ATTRIBUTES:
            is_unusual = issubclass(kind, _UNUSUAL) or classes.has_detours(kind)
            if is_unusual or type(member_of(kind, name)) is property:
                return Attribute(site, holder, name).load_with_care()
            scheduler.use(site, holder, offset, 1, _LOADS_ATTRIBUTE)
            if not issubclass(kind, usage.Model):
                _ordinary.add(kind)
        return getattr(holder, name)
    except AttributeError:
        if issubclass(kind, usage.Model) and name in kind.HIDDEN:
            not_modelled(f"the attribute {name} of a {kind.__name__}")
        raise


class Item(Place):
    """`name` is the key."""

    __slots__ = ()

    def _uses(self, writes: bool, *also_read: object) -> list[Use]:
        if issubclass(type(self.holder), ctypes._Pointer):
            if type(self.name) is not int:
                not_modelled("a slice of a ctypes pointer")
            size = ctypes.sizeof(self.holder._type_)
            start = ctypes.cast(self.holder, ctypes.c_void_p).value or 0
            return [(None, start + self.name * size, size, writes, True)] if start else []
        return usage.surface(self.holder, writes) + usage.reachable((self.name, *also_read), READS)

    def _is_simple(self) -> bool:
        """Whether it can run none of the user's code, and needs no note."""
        is_built_in = type(self.holder) in (list, dict) and type(self.name) in (int, str)
        return is_built_in and sharing.is_plain

    def holds_plainly(self, value: object) -> bool:
        return self._is_simple()

    def _narrow_uses(self, writes: bool, *also_read: object) -> list[Use]:
        return usage.item(self.holder, self.name, writes) or self._uses(writes, *also_read)

    def load(self) -> Any:
        holder = self.holder
        if durations.are_followed:
            durations.note_lookup(self.site, holder, self.name)
        if type(holder) in (tuple, str, bytes) or issubclass(type(holder), type):
            return holder[self.name]
        if self._is_simple():
            sharing.access_surveyed(self.site, lambda: self._narrow_uses(False))
            return holder[self.name]
        may_insert = issubclass(type(holder), defaultdict)
        inserts = False

        def survey() -> list[Use]:
            nonlocal inserts  # it is asked again after the factory has run
            is_plain_key = type(self.name) in (int, str)
            inserts |= may_insert and not (is_plain_key and dict.__contains__(holder, self.name))
            if inserts:
                return self._uses(True, holder.default_factory)
            return self._narrow_uses(False)

        try:
            value = sharing.perform(self.site, survey, lambda: holder[self.name])
        finally:
            sharing.show_container(self.site, holder)
        if type(value) is memoryview:
            lifetimes.watch_view(value)
        return value

    def store(self, value: object) -> None:
        if self._is_simple():
            sharing.access_surveyed(self.site, lambda: self._narrow_uses(True))
            self.holder[self.name] = value
            return
        spread = (value,) if type(self.name) is slice else ()
        assign = partial(setitem, self.holder, self.name, value)
        sharing.perform(self.site, lambda: self._narrow_uses(True, *spread), assign)
        sharing.show_container(self.site, self.holder, writes=True)

    def delete(self) -> None:
        remove = partial(delitem, self.holder, self.name)
        sharing.perform(self.site, lambda: self._uses(True), remove)
        sharing.show_container(self.site, self.holder, writes=True)
