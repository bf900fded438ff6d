"""What a class can do to a use of its instances, where no hook would see it."""

import sys
from functools import cache
from types import FunctionType, MemberDescriptorType, MethodDescriptorType, WrapperDescriptorType
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.python.access.built_ins import member_of, members_of, order_of

_FALLBACKS = ("__getattr__", "__getattribute__")
_SEEN_ANYWAY = (FunctionType, MethodDescriptorType, WrapperDescriptorType, type(None))

_births: dict[int, tuple[int, int]] = {}  # by id: the thread that made it, and how many there were


def is_detour(name: str, member: Any) -> bool:
    """Whether a load that meets this member may use more than the attribute that it names."""
    kind = type(member)
    if kind is MemberDescriptorType:
        return bool(member.__name__ != name)
    if name in _FALLBACKS:
        return kind not in _SEEN_ANYWAY
    return kind is not property and issubclass(kind, property) and not _has_python_getter(member)


def _has_python_getter(member: Any) -> bool:
    return type(member.fget) is FunctionType


def _is_ours(kind: type) -> bool:
    return str(members_of(kind).get("__module__")).startswith("kit.engine.")


@cache
def has_detours(kind: Any) -> bool:
    bases = (base for base in order_of(kind)[:-1] if not _is_ours(base))
    return any(is_detour(*each) for base in bases for each in members_of(base).items())


def unseen_getter(kind: type, name: str) -> object:
    """The built-in code, if any, that a load of this attribute may run."""
    member = member_of(kind, name)
    if issubclass(type(member), property) and not _has_python_getter(member):
        return member
    fallbacks = (member_of(kind, each) for each in _FALLBACKS) if has_detours(kind) else ()
    return tuple(each for each in fallbacks if type(each) not in _SEEN_ANYWAY)


def name_of_slot(kind: type, name: str) -> str:
    member = member_of(kind, name)
    return member.__name__ if type(member) is MemberDescriptorType else name


def note_class[T](made: T) -> T:
    if scheduler.is_watching and issubclass(type(made), type):
        _births[id(made)] = scheduler.current_thread(), scheduler.thread_count()
    return made


def noting_class(function: object) -> object:
    """For a call with three arguments."""
    return _make_class if function is type else function


def _make_class(name: str, bases: tuple[type, ...], members: Any, **options: Any) -> type:
    if issubclass(type(members), dict) and "__module__" not in members:  # `type` asks its caller
        members = {"__module__": sys._getframe(1).f_globals.get("__name__"), **members}
    return note_class(type(name, bases, members, **options))


def changes_special_method(kind: type, name: str, value: object) -> bool:
    """A class that this thread has just made does not count, as a decorator may be at work on it.

    Nor does a descriptor in Python that puts a method in its own place. Its hooks show the race.
    """
    if not (scheduler.is_watching and name[:2] == name[-2:] == "__"):
        return False
    old = members_of(kind).get(name)
    if type(member_of(type(old), "__get__")) is FunctionType:
        return False
    is_method = any(callable(x) or member_of(type(x), "__get__") for x in (old, value))
    is_new = _births.get(id(kind)) == (scheduler.current_thread(), scheduler.thread_count())
    return (is_method or name == "__bases__") and not is_new
