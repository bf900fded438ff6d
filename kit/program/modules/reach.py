"""Which modules a program could use, and whether their files still hold the loaded code."""

import linecache
import os
import re
import sys
import time
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType

from kit.program import users_code

_IMPORTS_BY_NAME = frozenset({"import_module", "__import__"})
_START_UP_SECONDS = 0.1  # no module of the user's is imported sooner


def user_modules() -> dict[str, str | None]:
    """The file of each one that is loaded, or None for a bare package."""
    files: dict[str, str | None] = {}
    for name, module in list(sys.modules.items()):
        filename = getattr(module, "__dict__", {}).get("__file__")
        is_source = isinstance(filename, str) and filename.endswith(".py")
        if is_source and users_code.is_users(filename) and not name.startswith("__"):
            files[name] = filename
            while name := name.rpartition(".")[0]:
                files.setdefault(name, None)
    return files


class Reach:
    """It errs on the side of too much: a module that is only named costs time, and no more."""

    def __init__(self) -> None:
        self.loaded = user_modules()
        self.modules: set[str] = set()  # the user's
        self.words: set[str] = set()  # the names in the code, those of libraries among them

    def grow(self) -> bool:
        """Takes in each module that the words name, and then its words. Says if there was one."""
        before, count = len(self.modules), -1
        while count < (count := len(self.modules)):
            parts = {part for word in self.words for part in word.split(".")}
            could_be_any = not parts.isdisjoint(_IMPORTS_BY_NAME)
            for name, filename in self.loaded.items():
                is_named = could_be_any or name.rpartition(".")[2] in parts
                if filename and is_named and name not in self.modules:
                    self.modules.add(name)
                    self.words |= {name, *_words_of_file(filename, _changed_at(filename))}
        return len(self.modules) > before

    def libraries(self) -> list[str]:
        named = {"builtins", *self.words} & sys.modules.keys()
        return sorted(named - self.loaded.keys() - {"__main__"})


def words_in(value: object) -> Iterator[str]:
    """Of code. A string counts too, since `getattr` may be given it."""
    if isinstance(value, CodeType):
        yield from value.co_names
        yield from words_in(value.co_consts)
    elif isinstance(value, tuple):
        for each in value:
            yield from words_in(each)
    elif isinstance(value, str) and re.fullmatch(r"[\w.]+", value):
        yield value


def is_outdated(code: CodeType) -> bool:
    """Whether its file was edited after it was loaded.

    An import hook, such as pytest's, also gives code that is not its file's. So only a file that
    has changed since this process started is held against the code.
    """
    changed_at = _changed_at(code.co_filename)
    if not started_at() < changed_at <= time.time():
        return False
    return code not in _code_of_file(code.co_filename, changed_at)


@cache
def started_at() -> float:
    ticks = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19])
    age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
    return time.time() - age + _START_UP_SECONDS


def text_of(filename: str) -> str:
    linecache.checkcache(filename)
    return "".join(linecache.getlines(filename))


def _changed_at(filename: str) -> float:
    try:
        return Path(filename).stat().st_ctime
    except OSError:  # a cell has no file
        return 0


@lru_cache(1024)
def _words_of_file(filename: str, changed_at: float) -> frozenset[str]:
    return frozenset(words_in(_compiled(filename)))


@lru_cache(64)
def _code_of_file(filename: str, changed_at: float) -> frozenset[CodeType]:
    codes = [code] if (code := _compiled(filename)) else []
    for each in codes:  # which grows meanwhile
        codes += (inner for inner in each.co_consts if isinstance(inner, CodeType))
    return frozenset(codes)


def _compiled(filename: str) -> CodeType | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return compile(text_of(filename), filename, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return None
