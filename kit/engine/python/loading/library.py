"""The snippet as the scenario sees it: a ctypes library whose calls the scheduler hears of."""

import ctypes
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.python.access import calls, loans, notes, pins, sharing, usage
from kit.engine.python.access.built_ins import WRITES_INSIDE
from kit.engine.python.access.sharing import Site
from kit.engine.python.access.usage import ATOMS, C_DATA

_BY_VALUE = (ctypes._SimpleCData, ctypes.Structure, ctypes.Union)
_NUMBERS = (
    *(ctypes.c_int8, ctypes.c_int16, ctypes.c_int32, ctypes.c_int64),
    *(ctypes.c_float, ctypes.c_double),
)
_REFERENCE: Any = type(ctypes.byref(ctypes.c_int()))


class _TextAddress(ctypes.c_void_p):
    pass


def _call(function: Any, *args: object) -> object:
    sharing.prepare()
    scheduler.enter()
    if scheduler.keeps_journal:
        notes.note("call", function.__name__, *map(_describe, args))
    # The hooks see what C does with memory, but not what it does with Python's objects.
    objects = [a for a in args if type(a) not in ATOMS and not isinstance(a, C_DATA | _REFERENCE)]
    objects += [a for a in args if isinstance(a, ctypes.py_object)]
    # ctypes would copy a returned string with no hook to see the read.
    if returns_text := function.restype in (ctypes.c_char_p, _TextAddress):
        function.restype = _TextAddress

    args = loans.as_passed(args, function)
    lent = loans.lend(args, function)
    if copied := [usage.memory(a, False) for a in args if isinstance(a, _BY_VALUE)]:
        sharing.access(Site.ARGUMENT, *copied)

    def call() -> object:
        pins.make_way_for_c()
        try:
            return ctypes._CFuncPtr.__call__(function, *args)  # type: ignore[attr-defined]
        finally:
            notes.note_position()
            scheduler.return_from_c()
            if loans.watch(lent):
                sharing.look_again()

    if objects and pins.c_counts_references:
        usage.give_to_c(objects)
    if objects:
        result = sharing.perform(
            Site.ARGUMENT, lambda: usage.reachable(objects, WRITES_INSIDE), call
        )
    else:
        result = call()
    if type(result) is int and result >> 32:
        scheduler.note_address(result)
    if returns_text:
        result = calls.callee(Site.ARGUMENT, ctypes.string_at)(result) if result else None
    if scheduler.keeps_journal:
        notes.note("return", function.__name__, None if result is None else _describe(result))
    return result


def _describe(value: object) -> int | str:
    """An int is left for the trace to write out, since it may be an address that has a name."""
    if isinstance(value, _REFERENCE):
        return f"&{type(value._obj).__name__}"
    if isinstance(value, ctypes.Array) and issubclass(value._type_, _NUMBERS) and len(value) <= 8:
        return notes.describe(list(value))
    return value if type(value) is int and abs(value) < 1 << 64 else notes.describe(value)


def _scheduled(base: Any) -> type[ctypes.CDLL]:
    class Function(ctypes._CFuncPtr):  # type: ignore[name-defined, misc]
        _flags_ = base._func_flags_
        _restype_ = ctypes.c_int
        __call__ = _call

    class Library(base, usage.Model):  # type: ignore[misc]
        def __getitem__(self, name: str) -> Any:
            function = Function((name, self))
            function.__name__ = name
            return function

    return Library


RELEASING_GIL, HOLDING_GIL = _scheduled(ctypes.CDLL), _scheduled(ctypes.PyDLL)
