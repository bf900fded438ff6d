"""Turns two of the sanitizer's checks into hooks, by editing the compiler's assembly.

Each check knows something that no other hook does: where a computed pointer came from, and that an
access goes through a pointer. It calls its handler only when it fails, so the branches that lead
round that call are taken out. The handlers are in engine/c/memory/bounds.
"""

import re

from kit.program.source.program import argument_spans, code_only

ON_ARITHMETIC, ON_DEREFERENCE = "-fsanitize=pointer-overflow", "-fsanitize=null"
EXPOSED = "__kit_exposed"  # what members.py puts round a member array

_HANDLER = re.compile(r"\s(?:callq?|bl)\s+\*?__ubsan_handle_(?:pointer_overflow|type_mismatch)")
_JUMP = re.compile(r"\s+(?P<name>j\w+|b\.?\w{0,2}|[ct]bn?z)\s+(?:[#\w]+, *)*(?P<target>\.L\w+)")
_LABEL = re.compile(r"(\.L\w+):")
_INSTRUCTION = re.compile(r"\s+[a-z]")
_UNCONDITIONAL = ("jmp", "b")
_REACH = 60  # lines


def with_handlers_always_called(assembly: str) -> str:
    lines = assembly.split("\n")
    for number, line in enumerate(lines):
        if "__ubsan_handle_" in line and _HANDLER.search(line):
            _remove_ways_round(lines, number)
    return "\n".join(lines)


def _remove_ways_round(lines: list[str], call: int) -> None:
    """The call is followed by the code that goes on. Or else gcc has a test for each sign of the
    offset: then it is followed by a jump to that code, and by the second test."""
    labels, after = _labels_from(lines, call + 1)
    onward = _JUMP.match(lines[after])
    ways = [labels]
    if not labels and onward and onward["name"] in _UNCONDITIONAL:
        ways = [{onward["target"]}, _labels_from(lines, after + 1)[0]]
    for number in range(call - 1, max(call - _REACH, 0), -1):
        if jump := _JUMP.match(lines[number]):
            if not ways or jump["target"] not in ways.pop(0) or jump["name"] in _UNCONDITIONAL:
                return
            lines[number] = ""


def _labels_from(lines: list[str], start: int) -> tuple[set[str], int]:
    """Those of the next instruction, and its line."""
    labels = set()
    while not _INSTRUCTION.match(lines[start]):
        if label := _LABEL.match(lines[start]):
            labels.add(label[1])
        start += 1
    return labels, start


def as_written(code: str) -> str:
    """Takes those macros out again, as from the text that an `assert` quotes."""
    while found := re.search(rf"{EXPOSED}\w*\(", code):
        if not (spans := list(argument_spans(code_only(code), found.end()))):
            break
        code = code[: found.start()] + code[slice(*spans[0])] + code[spans[-1][1] + 1 :]
    return code
