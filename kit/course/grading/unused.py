"""Finds what an answer adds and nothing uses, which is most often a misspelt replacement."""

import ast
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from kit.program.source.chunk import Chunk, Role, names_of
from kit.program.source.languages import parse_file
from kit.program.source.program import is_python
from kit.program.source.python.parse import tree_of
from kit.program.source.snippet import Snippet


def unused_definitions(
    base: Snippet, answer: Snippet, replaceable: Sequence[str], scenarios: str
) -> Iterator[str]:
    """A sentence for each. `answer` is a variant of `base`, and `scenarios` the exercise's text."""
    # An exercise may ask for a new function, which only its scenarios call.
    asked_for = re.findall(r"\blib(?:\.|, [\"'])(\w+)", scenarios)
    known, chunks = names_of(_chunks(base)).union(asked_for), _chunks(answer)
    uses = {chunk: _uses(chunk) for chunk in chunks}
    own = [chunk for chunk in chunks if chunk.piece.source == answer.name]
    wanted = {*replaceable, *set(asked_for) - names_of(chunks)} - names_of(own)
    left = {name.lower(): name for name in wanted}
    for chunk in own:
        if not chunk.names or chunk.names & known or _runs_by_itself(chunk):
            continue
        words = {name.replace("::", " ").split()[-1] for name in chunk.names}
        if any(words & used for other, used in uses.items() if other is not chunk):
            continue
        name = min(chunk.names, key=len)
        # A function is there to be called, so however unlike its name, it may be meant to replace.
        likeness = 0 if chunk.role is Role.FUNCTION else 0.75
        sentence = f"Your {name} is never used: it replaces nothing, and nothing refers to it."
        for nearest in get_close_matches(name.lower(), left, 1, likeness):
            sentence += f" The nearest name that you may define is {left[nearest]}."
        yield sentence


def _chunks(snippet: Snippet) -> list[Chunk]:
    chunks = (chunk for file in snippet.program.files for chunk in parse_file(file))
    return [chunk for chunk in chunks if chunk.role is not Role.DECLARATION]


def _uses(chunk: Chunk) -> set[str]:
    if is_python(chunk.piece.source):
        return {n.id for n in ast.walk(tree_of(chunk.piece.text)) if isinstance(n, ast.Name)}
    return {name.split()[-1] for name in chunk.mentions}


def _runs_by_itself(chunk: Chunk) -> bool:
    """A constructor, a decorated function, a feature macro, or what C++ calls without naming it."""
    if chunk.role is Role.MACRO:  # the rules allow no other, and it is the headers that read it
        return True
    if is_python(chunk.piece.source):
        return any(getattr(each, "decorator_list", ()) for each in tree_of(chunk.piece.text).body)
    is_implicit = any("::" in name or name.startswith("operator") for name in chunk.names)
    return is_implicit or not {"constructor", "destructor"}.isdisjoint(chunk.mentions)
