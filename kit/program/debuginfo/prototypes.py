"""Gives ctypes each function's real signature. Its default, `int`, truncates pointers."""

import ctypes
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from kit.base.errors import KitError
from kit.program.debuginfo.ctype import CType, Kind
from kit.program.debuginfo.debug_info import DebugInfo
from kit.program.debuginfo.definitions import Function
from kit.program.source.program import is_cxx

_SCALARS: dict[tuple[Kind, int], Any] = {
    (kind, ctypes.sizeof(scalar)): scalar
    for kind, scalars in {
        Kind.SIGNED: (ctypes.c_int8, ctypes.c_int16, ctypes.c_int32, ctypes.c_int64),
        Kind.UNSIGNED: (ctypes.c_uint8, ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64),
        Kind.FLOAT: (ctypes.c_longdouble, ctypes.c_double, ctypes.c_float),
        Kind.BOOL: (ctypes.c_bool,),
        Kind.CHAR: (ctypes.c_char,),
        Kind.POINTER: (ctypes.c_void_p,),
    }.items()
    for scalar in scalars
}
_LARGEST_IN_REGISTERS = 16

# Keyed by layout, since each file of a snippet describes a shared struct anew.
_record_classes: dict[object, Any] = {}


class _UnpassableError(Exception):
    """ctypes would get this type's layout or calling convention wrong."""


class CharPointer(ctypes.c_char_p):
    """A `char *` parameter: text, or anything that another pointer parameter takes."""

    @classmethod
    def from_param(cls, value: Any) -> Any:
        return ctypes.c_void_p.from_param(value.encode() if isinstance(value, str) else value)


def declare(function: Any, name: str, debug_info: DebugInfo) -> None:
    """Set `argtypes` and `restype`. As ever in ctypes, further arguments are still accepted."""
    if described := _exported(debug_info).get(name):
        try:
            function.argtypes, function.restype = _signature(described)
        except _UnpassableError as error:
            raise KitError(
                f"ctypes cannot pass {error} by value, as {name} needs. Pass a pointer to it."
            ) from None


def prepare(debug_info: DebugInfo) -> None:
    """Make every ctypes class now, so that forked executions inherit them."""
    for base in (ctypes.CDLL, ctypes.PyDLL):
        _library_class(base, debug_info)
    for function in _exported(debug_info).values():
        with suppress(_UnpassableError):  # matters only if the scenario uses that function
            _signature(function)


def open_library(
    path: Path | str, debug_info: DebugInfo, *, base: type[ctypes.CDLL] = ctypes.CDLL
) -> ctypes.CDLL:
    """Load the library as a `base` whose functions are declared when first looked up."""
    library_class = _library_class(cast(Any, base), debug_info)
    try:
        return library_class(str(path))
    except OSError as error:
        raise KitError(f"The C does not load: {str(error).removeprefix(f'{path}: ')}.") from None


@lru_cache(maxsize=32)
def _library_class(base: Any, debug_info: DebugInfo) -> type[ctypes.CDLL]:
    class Library(base):  # type: ignore[misc]
        def __getitem__(self, name: str) -> Any:
            # The loader would also find the C library's functions, which nothing here describes.
            if name not in debug_info.exports:
                raise AttributeError(_not_exported(name, debug_info))
            function = super().__getitem__(name)
            declare(function, name, debug_info)
            return function

        def __dir__(self) -> list[str]:
            return sorted({*super().__dir__(), *debug_info.exports})

        def __repr__(self) -> str:
            return f"<library {debug_info.sources[0].name}>"

    return Library


def _not_exported(name: str, debug_info: DebugInfo) -> str:
    if any(function.name == name for function in debug_info.functions):
        has_cxx = any(is_cxx(source.name) for source in debug_info.sources)
        how = 'static, hidden or not extern "C"' if has_cxx else "static or hidden"
        problem = f"{name} is {how}, so Python cannot call it."
    elif any(variable.name == name for _, _, variable in debug_info.globals):
        problem = f"{name} is a variable, not a function."
    else:
        problem = f"The snippet has no function {name}."
    return f"{problem} The snippet exports: {', '.join(sorted(debug_info.exports)) or 'nothing'}."


@lru_cache(maxsize=32)
def _exported(debug_info: DebugInfo) -> dict[str, Function]:
    return {function.name: function for function in debug_info.functions if not function.is_static}


@lru_cache(maxsize=4096)
def _signature(function: Function) -> tuple[tuple[Any, ...], Any]:
    arguments = [_passed(parameter.type, CharPointer) for parameter in function.parameters]
    if not function.is_prototyped:  # an old-style definition receives its floats as doubles
        arguments = [ctypes.c_double if each is ctypes.c_float else each for each in arguments]
    return tuple(arguments), _passed(function.result, ctypes.c_char_p)


def _passed(ctype: CType, char_pointer: Any) -> Any:
    if ctype.kind is Kind.VOID:
        return None
    if ctype.target is not None:
        target = ctype.table[ctype.target]
        if target.kind is Kind.CHAR:
            return char_pointer
        if target.tag == "_object":
            return ctypes.py_object
    if ctype.size <= _LARGEST_IN_REGISTERS and _holds_union(ctype):
        raise _UnpassableError(ctype.name)
    return _stored(ctype)


def _holds_union(ctype: CType) -> bool:
    parts = [ctype.element] if ctype.element else [member.type for member in ctype.members]
    return ctype.kind is Kind.UNION or any(map(_holds_union, parts))


def _stored(ctype: CType) -> Any:
    if ctype.element and ctype.element.size:
        return _stored(ctype.element) * (ctype.size // ctype.element.size)
    if ctype.kind in (Kind.STRUCT, Kind.UNION):
        return _record(ctype)
    if (ctype.kind, ctype.size) not in _SCALARS:
        raise _UnpassableError(ctype.name)
    return _SCALARS[ctype.kind, ctype.size]


def _record(ctype: CType) -> Any:
    if any(member.type.bits for member in ctype.members):
        raise _UnpassableError(f"{ctype.name}, which has bit-fields,")
    fields = tuple(
        (member.name or f"_{index}", _stored(member.type))
        for index, member in enumerate(ctype.members)
    )
    key = ctype.kind, ctype.tag, fields
    if key not in _record_classes:
        anonymous = [f"_{index}" for index, member in enumerate(ctype.members) if not member.name]
        base = ctypes.Union if ctype.kind is Kind.UNION else ctypes.Structure
        namespace = {"_anonymous_": anonymous, "_fields_": fields, "__repr__": _record_repr}
        _record_classes[key] = type(ctype.tag or ctype.name, (base,), namespace)
    record = _record_classes[key]
    offsets = [getattr(record, name).offset for name, _ in fields]
    if ctypes.sizeof(record) != ctype.size or offsets != [each.offset for each in ctype.members]:
        raise _UnpassableError(f"{ctype.name}, which is packed or specially aligned,")
    return record


def _record_repr(record: Any) -> str:
    fields = (
        f"{name}={_value_repr(getattr(record, name), kind)}" for name, kind in record._fields_
    )
    return f"{type(record).__name__}({', '.join(fields)})"


def _value_repr(value: Any, kind: Any) -> str:
    if isinstance(value, ctypes.Array):
        return f"[{', '.join(_value_repr(item, kind._type_) for item in value)}]"
    # An address differs from run to run, and a trace must not.
    return "…" if kind is ctypes.c_void_p and value else repr(value)
