"""Finds a function's code again in the rewritten module."""

from collections import defaultdict
from types import CodeType

from kit.engine.python.rewrite.rewriter import CELL_GETTER
from kit.engine.python.rewrite.scopes import code_objects


class Counterparts:
    def __init__(self, module: CodeType) -> None:
        self._namesakes: defaultdict[tuple[str, int], list[CodeType]] = defaultdict(list)
        for code in code_objects(module):
            if CELL_GETTER not in code.co_varnames:
                self._namesakes[code.co_name, code.co_firstlineno].append(code)

    def of(self, code: CodeType) -> CodeType | None:
        found = self._namesakes[code.co_name, code.co_firstlineno]
        if len(found) > 1:  # lambdas that share a line
            spans = set(code.co_positions())
            shared = [len(spans.intersection(other.co_positions())) for other in found]
            found = [found[shared.index(max(shared))]] if shared.count(max(shared)) == 1 else []
        return found[0] if found and found[0].co_freevars == code.co_freevars else None
