"""Where a thread waits for the GIL on its way back from Python into C."""

from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import dropwhile

from kit.engine.narrate.journal import Entry
from kit.engine.protocol.exchange import KEY_GIL, Event
from kit.trace.source import Stack


def at_calls_into_python(entries: list[Entry], python_files: Set[str]) -> Iterator[Entry]:
    """The model takes the GIL back at C's next hook, which may be lines after the call that ran
    Python. A real thread waits inside that call, so it is shown there."""

    def python_depth(stack: Stack) -> int:
        return sum(frame.file in python_files for frame in stack)

    calls: dict[int, Stack] = {}  # by thread, while the Python that C called has the GIL
    for entry in entries:
        call = calls.get(entry.thread)
        if entry.address != KEY_GIL or not entry.stack:
            yield entry
        elif entry.event is Event.UNLOCK and entry.stack[0].file in python_files:
            calls[entry.thread] = tuple(dropwhile(lambda at: at.file in python_files, entry.stack))
            yield entry
        else:
            is_taking = entry.event in (Event.AT_GATE, Event.LOCK)
            is_back = is_taking and call and python_depth(entry.stack) == python_depth(call)
            if entry.event is Event.LOCK:
                calls.pop(entry.thread, None)
            yield replace(entry, stack=call) if call and is_back else entry
