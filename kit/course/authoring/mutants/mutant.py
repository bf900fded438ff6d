"""An answer with one small change, such as a learner makes by mistake."""

from typing import NamedTuple

from kit.base.words import shorten


class Mutant(NamedTuple):
    change: str  # in words, with no line number, so that it outlasts edits elsewhere
    text: str


def quoted(code: str) -> str:
    return f"`{shorten(' '.join(code.split()), 48)}`"
