"""The changes of memory order that mend a program, spelt as its own code spells them."""

import re
from typing import NamedTuple

from kit.trace.memory import Change, Operation, Order
from kit.trace.outcome import Outcome
from kit.trace.source import Source

_CXX_NAME = re.compile(r".*\.(cc|cpp|cxx|hh|hpp|hxx)")
_CXX_CODE = re.compile(r"^\s*#\s*include\s*<atomic>|\bstd::memory_order", re.MULTILINE)
_NOUNS = {Operation.LOAD: "load", Operation.STORE: "store", Operation.UPDATE: "read-modify-write"}
_ON_FAILURE = {
    Order.ACQUIRE: Order.ACQUIRE,
    Order.ACQ_REL: Order.ACQUIRE,
    Order.SEQ_CST: Order.SEQ_CST,
}


class Edit(NamedTuple):
    sentence: str
    code: str  # the line as it stands, if the run that is shown uses its file


class _Spelling(NamedTuple):
    prefix: str
    fence: str
    is_upper: bool = False

    def of(self, order: Order) -> str:
        return self.prefix + (order.upper() if self.is_upper else order)


_C = _Spelling("memory_order_", "atomic_thread_fence")
_CXX = _Spelling("std::memory_order_", "std::atomic_thread_fence")
_BUILT_IN = _Spelling("__ATOMIC_", "__atomic_thread_fence", is_upper=True)


def remedy_title(edits: int) -> str:
    these = "this change" if edits == 1 else f"these {edits} changes together"
    return f"Remedy (with {these}, a complete search under C11 passes)"


def edits(outcome: Outcome) -> list[Edit]:
    sources = {each.name: each for each in (outcome.trace.sources if outcome.trace else ())}
    return [_edit(change, sources.get(change.location.file)) for change in outcome.remedy]


def _edit(change: Change, source: Source | None) -> Edit:
    code = source.line(change.location.line).strip().expandtabs(4) if source else ""
    spelling = _spelling(change.location.file, source.code if source else "", code)
    noun = _NOUNS[change.operation]
    what = f"{'each' if len(re.findall(rf'{noun}\w*\(', code)) > 1 else 'the'} {noun}"
    is_load = change.operation is Operation.LOAD
    if is_load and "compare_exchange" in code and "load" not in code:
        what = "the order on failure"
    parts = []
    if change.order is not change.declared:
        parts.append(
            f"change {what} from {spelling.of(change.declared)} to {spelling.of(change.order)}"
        )
        if "compare_exchange" in code and change.operation is Operation.UPDATE:
            failing = _ON_FAILURE.get(change.order)
            parts[0] += f" ({spelling.of(failing)} on failure)" if failing else ""
        # The load may be the library's, as in `use_count()`, where its order cannot be changed.
        if is_load and spelling is _CXX and change.order is Order.ACQUIRE and "load" not in code:
            parts[0] += f", or add {spelling.fence}({spelling.of(Order.ACQUIRE)}) after it"
    if change.adds_fence:
        fence = f"{spelling.fence}({spelling.of(Order.SEQ_CST)})"
        parts.append(f"add {fence} after {'it' if parts else what}")
    return Edit(f"At {change.location}, {', and '.join(parts)}.", code)


def _spelling(name: str, whole: str, line: str) -> _Spelling:
    if "__atomic_" in line or ("__ATOMIC_" in whole and "memory_order" not in whole):
        return _BUILT_IN
    return _CXX if _CXX_NAME.fullmatch(name) or _CXX_CODE.search(whole) else _C
