"""Finds inline assembly, and turns the fences in it into ones that the scheduler hears of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kit.base.processor import FENCES, IDLE_INSTRUCTION
from kit.program.source.program import code_only

_ASSEMBLY = re.compile(
    r"\b(?:asm|__asm|__asm__)\b[\w\s]*\((?P<template>(?:[\s\\]|\"[^\"]*\")*)(?P<end>[:)]?)"
)
_CLOBBERS = re.compile(r"(?:[\s\\:,]|\"[^\"]*\")*\)")  # with no operands
_DECLARED = re.compile(r"\bextern\b[^;{}#]*$")


class Assembly(NamedTuple):
    start: int
    end: int
    orders: list[str] | None  # of its fences, as in "SEQ_CST". None if it does anything else


def assembly_in(text: str) -> Iterator[Assembly]:
    code = code_only(text)
    for found in _ASSEMBLY.finditer(code):
        # A declaration may give the linker another name for a function in this way.
        if found["end"] == ")" and _DECLARED.search(code[: found.start()][-200:]):
            continue
        template = "".join(re.findall(r'"([^"]*)"', text[slice(*found.span("template"))]))
        joined = re.sub(r"\block(?:\\[nt]|[;\s])*", "lock ", template)
        parts = [part.strip() for part in re.split(r"\\[nt]|;", joined)]
        active = [part for part in parts if not IDLE_INSTRUCTION.fullmatch(part)]
        orders = [order for part in active for order in FENCES if FENCES[order].fullmatch(part)]
        rest = _CLOBBERS.match(code, found.start("end"))
        is_known = found["end"] and len(orders) == len(active) and (rest or not orders)
        yield Assembly(found.start(), (rest or found).end(), orders if is_known else None)


def with_visible_fences(text: str) -> str:
    """Keeps every line where it is."""
    for start, end, orders in reversed(list(assembly_in(text))):
        if orders:
            calls = ", ".join(f"__atomic_thread_fence(__ATOMIC_{order})" for order in orders)
            breaks = "".join(re.findall(r"\\?\n", text[start:end]))
            text = f"{text[:start]}{calls}{breaks}{text[end:]}"
    return text
