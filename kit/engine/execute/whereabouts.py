"""The user's line at which an execution gave up."""

import linecache
import re

from kit.engine.c.build import Built
from kit.engine.protocol.exchange import Report
from kit.engine.python.loading.sources import display_name
from kit.program.parcel import Parcel
from kit.program.subject import Subject
from kit.program.users_code import is_users
from kit.trace.source import Source

_PYTHON_FRAME = re.compile(r'File "(.*)", line (\d+) in ')


def whereabouts(subject: Subject, built: Built | None, report: Report, python_stack: str) -> str:
    """The end of a sentence, or nothing. `python_stack` is as faulthandler writes it."""
    in_c = _in_c(built, report) if built else None
    in_python = _in_python(subject, python_stack)
    found = (in_python or in_c) if report.detail else (in_c or in_python)
    if not found:
        return ""
    source, line = found
    return f", at {source.name}:{line} (`{source.line(line).strip()}`)"


def _in_c(built: Built, report: Report) -> tuple[Source, int] | None:
    for site in report.frames[: report.frame_count]:
        if at := built.debug_info.location(site):
            return next(s for s in built.debug_info.sources if s.name == at.file), at.line
    return None


def _in_python(subject: Subject, stack: str) -> tuple[Source, int] | None:
    cells = subject.python.texts if isinstance(subject.python, Parcel) else {}
    for escaped, line in _PYTHON_FRAME.findall(stack):
        filename = escaped.encode().decode("unicode_escape", errors="replace")
        text = cells.get(filename) or "".join(linecache.getlines(filename))
        if text and is_users(filename):
            return Source(display_name(filename, text), "python", text), int(line)
    return None
