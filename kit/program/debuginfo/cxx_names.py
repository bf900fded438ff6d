"""Names for what C++ leaves nameless: lambdas, and the threads that run them."""

import re
from typing import NamedTuple

from kit.program.source.program import argument_spans, code_only

_NAMED_LAMBDA = re.compile(r"(\w+)\s*=\s*\[(?!\[)")
_START = re.compile(
    r"""(?: \bj?thread\s+(?P<declared>\w+)
          | (?:(?P<assigned>\w+)\s*(?:\[[^\]]*\]\s*)?(?:=|\.\w+\(|\()\s*)? (?:new\s+)? (?:std::)?
            \b(?:j?thread|async|make_\w+<\s*(?:std::)?j?thread\s*>)
          | (?P<container>\w+)(?:\.|->)emplace(?:_back)?
          | (?<!:)[:,]\s*(?!std\b|j?thread\b)(?P<member>\w+)
        )\s*(?P<opening>[({])
        (?:\s*std::launch::\w+\s*,)?
        (?:\s*(?:std::(?:bind|ref|move)\(\s*)?&?(?:\w+(?:<[^<>]*>)?::)*
           (?P<callable>\w+)(?:<[^<>]*>)?\s*(?:\(\)|\{\})?\s*[,)}])?""",
    re.VERBOSE,
)


class _Start(NamedTuple):
    first: tuple[int, int]  # line and column
    last: tuple[int, int]
    name: str


class ThreadNames:
    """What to call a thread that a call starts: after its function, or else its variable."""

    def __init__(self, text: str) -> None:
        code = code_only(text)
        self._by_line: dict[int, list[_Start]] = {}
        found = _START.search(code)
        while found:
            spans = argument_spans(code, found.end("opening"))
            end = max((end for _, end in spans), default=found.start("opening"))
            # After a comma it is a constructor's member, or one more in a declaration of threads.
            is_argument = found["member"] and code[end + 1 : end + 40].lstrip()[:1] == ")"
            if not is_argument:
                groups = ("callable", "declared", "assigned", "container", "member")
                name = next(filter(None, map(found.group, groups)), "thread")
                start = _Start(_position(code, found.start()), _position(code, end + 1), name)
                for line in range(start.first[0], start.last[0] + 1):
                    self._by_line.setdefault(line, []).append(start)
            found = _START.search(code, found.end("opening"))

    def at(self, line: int, column: int) -> str:
        """Compilers put a call at different places within it. The innermost one comes last."""
        starts = self._by_line.get(line, [])
        around = [start for start in starts if start.first <= (line, column) < start.last]
        return (around or starts)[-1].name if starts else "thread"


def lambda_name(text: str, line: int) -> str:
    """For the lambda that begins on this line."""
    code = code_only(text).split("\n")[line - 1 : line]
    if found := _NAMED_LAMBDA.search("".join(code)):
        return found[1]
    if started := _START.search("".join(code)):
        return started["declared"] or started["assigned"] or "lambda"
    return "lambda"


def _position(code: str, offset: int) -> tuple[int, int]:
    return code.count("\n", 0, offset) + 1, offset - code.rfind("\n", 0, offset)
