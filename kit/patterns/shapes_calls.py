"""What a trace's own source says about its frames: how each was called, and in what block."""

import re
from collections.abc import Iterator

from kit.trace.source import Location, Source
from kit.trace.steps import Trace

_RETRY_LOOP = re.compile(r"\s*(while\b|do\b|for\s*\(\s*;\s*;)")
_CONDITIONAL = re.compile(r"[\s}]*(while|do|for|if|elif|else|switch|case)\b")
_BARE_WAIT = re.compile(r"\bpthread_cond_wait\s*\(|(\.|->)wait\s*\(\s*\w*\s*\)")
_NOTIFICATION = re.compile(r"\b(pthread_cond_(signal|broadcast)|notify_(one|all))\s*\(")
_MACRO = re.compile(r"^\s*#\s*define\s+(\w+)", re.MULTILINE)


def is_destructor(frame: Location) -> bool:
    """By the language's own spelling."""
    return _bare_name(frame).startswith("~") or frame.function.endswith("__del__")


def _bare_name(frame: Location) -> str:
    return re.split(r"::|\.", re.sub(r"(?<=\w)<.*>", "", frame.function))[-1]


class Calls:
    def __init__(self, trace: Trace) -> None:
        self._sources = {source.name: source for source in trace.sources}
        self._macros = {name for source in trace.sources for name in _MACRO.findall(source.text)}

    def is_indirect(self, caller: Location, callee: Location) -> bool:
        """Whether the caller reached code that its line does not name."""
        if is_destructor(callee) or "lambda" in callee.function or "operator()" in callee.function:
            return True
        name, line = _bare_name(callee), self._line(caller)
        is_constructor = f"{name}::{name}" in callee.function
        if not name.isidentifier() or name.startswith("__") or is_constructor:
            return False
        calls_macro = self._macros.intersection(re.findall(r"(\w+)\s*\(", line))
        return "(" in line and not calls_macro and not self.names(caller, callee)

    def names(self, caller: Location, callee: Location) -> bool:
        return _bare_name(callee) in re.findall(r"\w+", self._statement(caller))

    def is_in_retry_loop(self, frame: Location, *, below: int = 0) -> bool:
        """A loop over a range or a container is no retry."""
        return any(_RETRY_LOOP.match(line) for n, line in self._headers(frame) if n > below)

    def is_conditional(self, frame: Location) -> bool:
        return any(_CONDITIONAL.match(line) for _, line in self._headers(frame))

    def is_bare_wait(self, frame: Location) -> bool:
        return bool(_BARE_WAIT.search(self._line(frame)))

    def is_notification(self, frame: Location) -> bool:
        return bool(_NOTIFICATION.search(self._line(frame)))

    def _source(self, frame: Location) -> Source:
        return self._sources.get(frame.file) or Source(frame.file, "c", "")

    def _line(self, frame: Location) -> str:
        return self._source(frame).line(frame.line)

    def _statement(self, frame: Location) -> str:
        """The frame's line, with those that its unmatched brackets lead to."""
        lines = self._source(frame).text.split("\n")
        start, end = frame.line - 1, frame.line
        while True:
            text = "\n".join(lines[start:end])
            opened = text.count("(") - text.count(")")
            if opened > 0 and end < len(lines):
                end += 1
            elif opened < 0 and start > 0:
                start -= 1
            else:
                return text

    def _headers(self, frame: Location) -> Iterator[tuple[int, str]]:
        """The frame's line and those that enclose it, going by indentation."""
        lines = self._source(frame).text.expandtabs().split("\n")[: frame.line]
        deepest = None
        for number, line in reversed(list(enumerate(lines, 1))):
            depth = len(line) - len(line.lstrip())
            if line.strip() in ("", "{") or line.lstrip().startswith(("#", "//")):
                continue
            if deepest is None or depth < deepest:
                yield number, line
                deepest = depth
                if not depth or line.lstrip().startswith("def "):
                    return
