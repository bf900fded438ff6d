"""The names that the user's code mentions.

Some stand-ins have a cheaper form, which is exact for a program that cannot look at the difference.
"""

import ast
from collections.abc import Iterator, Set

from kit.engine.c.scheduler import not_modelled

# These say more than any one name does.
INNER_QUEUE = "the deque inside a queue"
THREAD_LIST = "threading.enumerate"
BARE_ACQUIRE = "acquire() beside a recursive lock"

_mentioned: set[str] = set()
_taken_as_absent: set[str] = set()


def names_in(text: str) -> set[str]:
    return {name for node in ast.walk(ast.parse(text)) for name in _names_in(node)}


def learn(names: Set[str]) -> None:
    _mentioned.update(names)
    if "acquire" in _mentioned and not _mentioned.isdisjoint(("RLock", "Condition")):
        _mentioned.add(BARE_ACQUIRE)
    if late := _mentioned & _taken_as_absent:
        not_modelled(f"{min(late)} in a module that was imported late")


def lacks(names: Set[str]) -> bool:
    if not _mentioned.isdisjoint(names):
        return False
    _taken_as_absent.update(names)
    return True


def has_any(names: Set[str]) -> bool:
    return not _mentioned.isdisjoint(names)


def _names_in(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(name) | ast.Constant(str(name)):
            yield name
        case ast.Attribute(holder, name):
            yield name
            if name == "queue" and getattr(holder, "id", "") != "self":
                yield INNER_QUEUE
            elif name == "enumerate":
                yield THREAD_LIST
        case ast.alias(name):
            yield name
            if name == "enumerate":
                yield THREAD_LIST
        case ast.ImportFrom("threading", [ast.alias("*")]):
            yield THREAD_LIST
