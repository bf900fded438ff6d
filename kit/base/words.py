"""Small helpers for messages."""

import os
import shlex
import sys


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: max(length - 1, 0)] + "…"


def shell_line(*words: object) -> str:
    """A command that can be pasted into a shell, even if a word in it cannot be printed."""
    return " ".join(_shell_word(str(word)) for word in words)


def _shell_word(word: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if word.isprintable() and word.encode(encoding, "replace").decode(encoding) == word:
        return shlex.quote(word)
    spelt = (chr(n) if bytes([n]).isalnum() else f"\\{n:03o}" for n in os.fsencode(word))
    return f"\"$(printf '{''.join(spelt)}')\""
