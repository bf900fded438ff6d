"""Orders a spliced file so that every name is declared before it is used."""

import re
from collections.abc import Iterator

from kit.program.source.chunk import Chunk, Role

_TRANSPARENT = (Role.MACRO, Role.ALIAS, Role.TYPE)  # using one also uses what it mentions
_PREAMBLE = (Role.FILLER, Role.INCLUDE, Role.IF, Role.ELSE, Role.ENDIF, Role.MACRO, Role.PRAGMA)
FEATURE_TEST = (
    r"_[A-Z]\w*_SOURCE(?:_EXTENDED)?|_(?:FILE_OFFSET|TIME)_BITS|_REENTRANT|PY_SSIZE_T_CLEAN"
)
_READ_BY_HEADERS = re.compile(rf"{FEATURE_TEST}|NDEBUG|Py_\w+_API")

type Scope = tuple[Chunk, ...]
"""The conditional branches around a chunk, outermost first."""


def arrange(placed: list[Chunk], added: list[Chunk], new: set[Chunk]) -> list[Chunk]:
    """`placed` keeps its order except where a `new` chunk needs something sooner.

    Each of `added` goes before its first use, or else at the end.
    """
    first = [chunk for chunk in added if any(map(_READ_BY_HEADERS.fullmatch, chunk.names))]
    includes = [chunk for chunk in added if chunk.role is Role.INCLUDE]
    rest = [chunk for chunk in added if chunk not in (*first, *includes)]
    return _Arrangement([*first, *_with_includes(placed, includes)], rest, new).finish()


def scopes(chunks: list[Chunk]) -> dict[Chunk, Scope]:
    """The scope that each chunk starts in. A header's include guard does not count."""
    code = [chunk for chunk in chunks if chunk.role is not Role.FILLER]
    is_guarded = (
        len(code) > 2
        and "ifndef" in code[0].mentions
        and code[1].names & code[0].mentions.keys()
        and code[2].role is not Role.ENDIF
        and code[-1].role is Role.ENDIF
    )
    result = {}
    scope: Scope = ()
    for chunk in chunks:
        result[chunk] = scope
        if chunk.role is Role.IF and not (is_guarded and chunk is code[0]):
            scope = (*scope, chunk)
        elif chunk.role is Role.ELSE and scope:
            scope = (*scope[:-1], chunk)
        elif chunk.role is Role.ENDIF:
            scope = scope[:-1]
    return result


def _with_includes(placed: list[Chunk], includes: list[Chunk]) -> list[Chunk]:
    scope_of = scopes(placed)
    position = 0
    present = set()
    for index, chunk in enumerate(placed):
        if chunk.role not in _PREAMBLE:
            break
        if chunk.role is not Role.FILLER and not scope_of[chunk]:
            present.add(chunk.piece.text.strip())
        is_settled = not scope_of[chunk] or (chunk.role is Role.ENDIF and len(scope_of[chunk]) == 1)
        sets_up_headers = any(map(_READ_BY_HEADERS.fullmatch, chunk.names))
        ends_block = chunk.role is Role.ENDIF and scope_of[chunk]
        if is_settled and (chunk.role is Role.INCLUDE or sets_up_headers or ends_block):
            position = index + 1
    missing = [chunk for chunk in includes if chunk.piece.text.strip() not in present]
    return [*placed[:position], *missing, *placed[position:]]


class _Arrangement:
    def __init__(self, placed: list[Chunk], added: list[Chunk], new: set[Chunk]) -> None:
        self._chunks = [*placed, *added]
        self._added = set(added)
        self._new = new
        self._scope_of = scopes(placed)
        self._providers: dict[str, list[Chunk]] = {}
        # Declarations first, because they need less than the definitions that they stand for.
        for chunk in sorted(self._chunks, key=lambda chunk: chunk.role is not Role.DECLARATION):
            for name in chunk.names:
                self._providers.setdefault(name, []).append(chunk)
        self._declared: dict[str, Chunk] = {}
        self._started: set[Chunk] = set()
        self._scope: Scope = ()

    def finish(self) -> list[Chunk]:
        result: list[Chunk] = []
        block_start = 0
        for chunk in self._chunks:
            if chunk in self._started:
                continue
            self._scope = self._scope_of.get(chunk, ())
            *needed, _ = self._emit(chunk, chunk in self._new)
            position = len(result)
            # Leave the conditional if possible: its branch may not be the one that is compiled.
            if self._scope and not any(self._scope_of.get(each) for each in needed):
                used = {name for each in needed for name in each.mentions}
                while position > block_start and not _supplies(result[position - 1], used):
                    position -= 1
            result[position:position] = needed
            if not self._scope:
                block_start = len(result)
            elif position == block_start:
                block_start += len(needed)
            result.append(chunk)
        return result

    def _emit(self, chunk: Chunk, may_move_old: bool) -> Iterator[Chunk]:
        """Whatever the chunk needs that is not declared yet, and then the chunk."""
        self._started.add(chunk)
        for name, is_new_use in self._needs(chunk, may_move_old):
            provider = self._provider(name)
            if name in self._declared or provider is None:
                continue
            # Of its own names, a chunk needs only a prototype, which may carry attributes.
            if name in chunk.names and (provider.role is not Role.DECLARATION or provider is chunk):
                continue
            if not is_new_use and provider not in self._new:
                continue
            if provider in self._started or provider not in self._added:
                provider = provider.prototype() or provider
            if provider not in self._started:
                yield from self._emit(provider, may_move_old=True)
        for name in chunk.names:
            self._declared.setdefault(name, chunk)
        yield chunk

    def _needs(self, chunk: Chunk, is_new: bool) -> Iterator[tuple[str, bool]]:
        """The names that must come first, and for each whether the variant brought the need."""
        users = {} if chunk.role is Role.MACRO else {chunk: is_new}
        unvisited = list(users)
        for user in unvisited:
            for name, is_pointed_to in user.mentions.items():
                # Types may refer to each other before they are complete.
                may_be_incomplete = chunk.role is Role.ALIAS or (
                    chunk.role is Role.TYPE and is_pointed_to
                )
                if (may_be_incomplete and " " in name) or name in user.variables:
                    continue
                yield name, users[user]
                provider = self._provider(name)
                if provider is None or provider in users or provider.role not in _TRANSPARENT:
                    continue
                if provider.role is Role.MACRO or not may_be_incomplete:
                    users[provider] = users[user] or provider in self._new
                    unvisited.append(provider)

    def _provider(self, name: str) -> Chunk | None:
        if name in self._declared:
            return self._declared[name]
        for chunk in self._providers.get(name, ()):
            scope = self._scope_of.get(chunk, ())
            if self._scope[: len(scope)] == scope:  # nothing may be pulled out of its branch
                return chunk
        return None


def _supplies(chunk: Chunk, names: set[str]) -> bool:
    return bool(chunk.names & names) or chunk.role is Role.INCLUDE
