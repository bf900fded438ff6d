"""Notices when the program drops memory or a callback that C still has a pointer to.

What is lent to C is kept here for good, so that C can never write over the interpreter. It counts
as dropped once no other reference to it is left. c/memory/loans.c checks each use.
"""

import ctypes
import inspect
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.python.access import notes, pins, usage
from kit.engine.python.loading import sources
from kit.program.debuginfo.prototypes import CharPointer

type _Loan = tuple[object, int, int]  # the owner of some memory, its address and its size

_C_DATA: Any = ctypes.c_int.__mro__[-2]
_REFERENCE: Any = type(ctypes.byref(ctypes.c_int()))
_CALLBACK: Any = ctypes.CFUNCTYPE(None).__base__
_BYTES_HEADER = bytes.__basicsize__ - 1
_DROP_SITE, _CALL_SITE = (1 << 39) - 1, (1 << 39) - 2  # no line of the user's has these

_lent: dict[int, object] = {}
_starts: dict[int, int] = {}  # the address that C knows it by
_dead_references: Counter[int] = Counter()  # from what is dropped, and alive only here
_dropped: set[int] = set()
_by_address: list[int] = []  # those whose address was taken since the last call

watched: dict[int, None] = {}
"""The ids of the loans that C has kept a pointer to, in order."""


def address_of(data: Any) -> int:
    """Stands in for `ctypes.addressof`. The number may reach C in any way."""
    address = ctypes.addressof(data)
    _by_address.extend(_register(_reached_from(data, set()), data, "C"))
    return address


def cast(obj: Any, typ: Any) -> Any:
    """Stands in for `ctypes.cast`. A `c_void_p` gives its address away as a number too."""
    if typ is ctypes.c_void_p:
        _by_address.extend(_register(_reached_from(obj, set()), obj, "C"))
    return ctypes.cast(obj, typ)


def as_passed(arguments: tuple[object, ...], function: Any) -> tuple[object, ...]:
    """A `str` goes to C as bytes, which last only as long as the call."""
    return tuple(
        value.encode() if type(value) is str and kind is CharPointer else value
        for value, kind in zip(arguments, _parameters(function), strict=False)
    )


def _parameters(function: Any) -> Iterator[object]:
    return chain(function.argtypes or (), repeat(None))


def lend(arguments: Iterable[object], function: Any) -> list[int]:
    """Before a call into C. Returns what to give `watch` after it."""
    keys, _by_address[:] = list(_by_address), []
    for argument, kind in zip(arguments, _parameters(function), strict=False):
        if kind is not ctypes.py_object and type(argument) is not int:
            is_copied = isinstance(argument, ctypes._SimpleCData | ctypes._Pointer | _CALLBACK)
            reached = (_kept_by if is_copied else _reached_from)(argument, set())
            keys += _register(reached, argument, function.__name__)
    return keys


def _register(loans: Iterable[_Loan], argument: object, function: str) -> Iterator[int]:
    for owner, start, size in loans:
        if id(owner) not in _lent:
            _lent[id(owner)], _starts[id(owner)] = owner, start
            scheduler.lend(start, size)
            if scheduler.keeps_journal:
                notes.note("loan", start, _name_of(argument, owner, function))
        yield id(owner)


def watch(keys: list[int]) -> bool:
    """Returns whether `drop_unused` has work to do from now on."""
    if any(_is_thunk(_lent[key]) or scheduler.is_loan_kept(_starts[key]) for key in keys):
        watched.update(dict.fromkeys(key for key in keys if key not in _dropped))
    return bool(watched)


def drop_unused() -> None:
    pins.release_dead_objects()
    while (key := next(filter(_is_unused, watched), None)) is not None:
        del watched[key]
        _dropped.add(key)
        _dead_references.update(_ids_held_by(_lent[key]))
        notes.note_position()
        scheduler.drop_loan(_DROP_SITE, _starts[key])


def checked_callback(prototype: Callable[..., Any], function: Callable[..., object]) -> object:
    def call(*arguments: object) -> object:
        scheduler.call_loan(_CALL_SITE, thunk)
        result = function(*arguments)
        if pins.c_counts_references:
            usage.give_to_c([result])
        return result

    callback = prototype(call)
    thunk = id(callback._objects["0"])
    return callback


def _is_unused(key: int) -> bool:
    ours = 2 + (key in pins.pinned) + _dead_references[key]  # with `_lent` and the argument
    # `ctypes.cast` ties a buffer to itself, and the collector may undo that at any time.
    ours += sum(held == key for held in _ids_held_by(_lent[key]))
    return sys.getrefcount(_lent[key]) <= ours


def _is_thunk(value: object) -> bool:
    """The code that C calls, which a callback owns."""
    return type(value).__name__ == "CThunkObject"


def _reached_from(value: Any, seen: set[int]) -> Iterator[_Loan]:
    if id(value) in seen or isinstance(value, ctypes.py_object):
        return
    seen.add(id(value))
    if type(value) is bytes:
        yield value, id(value) + _BYTES_HEADER, len(value) + 1
    elif _is_thunk(value):
        yield value, id(value), 1
    elif isinstance(value, _REFERENCE):
        yield from _reached_from(value._obj, seen)
    elif isinstance(value, memoryview):
        yield from _reached_from(value.obj, seen)
    elif isinstance(value, bytearray | array) and value:
        start = ctypes.addressof(ctypes.c_char.from_buffer(value))
        yield value, start, memoryview(value).nbytes
    elif isinstance(value, _C_DATA):
        if value._b_needsfree_:
            yield value, ctypes.addressof(value), ctypes.sizeof(value)
        yield from _reached_from(value._b_base_, seen)
        yield from _kept_by(value, seen)


def _kept_by(data: Any, seen: set[int]) -> Iterator[_Loan]:
    """ctypes lists in `_objects` what an object's pointers lead to."""
    pending = [] if isinstance(data, ctypes.py_object) else [data._objects]
    while pending:
        kept = pending.pop()
        if not isinstance(kept, dict | tuple):
            yield from _reached_from(kept, seen)
        elif id(kept) not in seen:
            seen.add(id(kept))
            pending += kept.values() if isinstance(kept, dict) else kept


def _ids_held_by(owner: object) -> Iterator[int]:
    pending = [getattr(owner, "_objects", None)]
    while pending:
        kept = pending.pop()
        if not isinstance(kept, dict):
            yield id(kept)
        elif sys.getrefcount(kept) == 3:  # its holder, `kept` and the argument: it is not shared
            pending += kept.values()


def _name_of(argument: object, owner: object, function: str) -> str:
    kind = "callback" if _is_thunk(owner) else "bytes" if type(owner) is bytes else "buffer"
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename not in sources.rewritten:
        frame = frame.f_back
    variables = notes.locals_of(frame) if frame else []
    wanted = (id(owner), id(argument)) if _is_thunk(owner) else (id(owner),)
    names = [name for name, value in variables if id(value) in wanted and name[0] != "_"]
    return names[0] if names else f"the {kind} passed to {function}"
