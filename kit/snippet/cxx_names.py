"""Names for what C++ leaves nameless: lambdas, and the threads that run them."""

import re
from collections.abc import Iterator

from kit.snippet.program import code_only

_NAMED_LAMBDA = re.compile(r"(\w+)\s*=\s*\[(?!\[)")
_START = re.compile(
    r"""(?: \bj?thread\s+(?P<declared>\w+)
          | (?:(?P<assigned>\w+)\s*(?:\[[^\]]*\]\s*)?(?:=|\.\w+\(|\()\s*)? (?:new\s+)? (?:std::)?
            \b(?:j?thread|async|make_\w+<\s*(?:std::)?j?thread\s*>)
          | (?P<container>\w+)(?:\.|->)emplace(?:_back)?
          | [:,]\s*(?P<member>\w+)(?=\s*[({]\s*(?:\[|&\w+::))
        )\s*(?P<opening>[({])
        (?:\s*std::launch::\w+\s*,)?
        (?:\s*(?:std::(?:bind|ref|move)\(\s*)?&?(?:\w+(?:<[^<>]*>)?::)*
           (?P<callable>\w+)(?:<[^<>]*>)?\s*(?:\(\)|\{\})?\s*[,)}])?""",
    re.VERBOSE,
)


def thread_names(text: str) -> dict[int, str]:
    """By line, what to call a thread that starts there: its function, or else its variable."""
    code = code_only(text)
    names = {}
    for found in _START.finditer(code):
        groups = ("callable", "declared", "assigned", "container", "member")
        name = next(filter(None, map(found.group, groups)), "thread")
        # A call that spans lines may be put at any of them. One inside it comes later, and wins.
        for line in _lines_spanned(code, found.start(), found.start("opening")):
            names[line] = name
    return names


def lambda_name(text: str, line: int) -> str:
    """For the lambda that begins on this line."""
    code = code_only(text).split("\n")[line - 1 : line]
    if found := _NAMED_LAMBDA.search("".join(code)):
        return found[1]
    if started := _START.search("".join(code)):
        return started["declared"] or started["assigned"] or "lambda"
    return "lambda"


def _lines_spanned(code: str, start: int, opening: int) -> Iterator[int]:
    depth, end = 0, opening
    for bracket in re.compile(r"[(){}]").finditer(code, opening):
        depth += 1 if bracket[0] in "({" else -1
        end = bracket.start()
        if not depth:
            break
    first = code.count("\n", 0, start) + 1
    yield from range(first, first + code.count("\n", start, end) + 1)
