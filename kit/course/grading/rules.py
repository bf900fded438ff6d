"""What an answer may not do, because it could then pass without mending anything.

The rules read the answer's text, so they hold for every schedule. With macros ruled out, a name
that is not in the text is not used.
"""

import ctypes
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import starmap

from kit.course.grading import python_rules
from kit.course.grading.objection import Objection, trespass
from kit.program.source.c.arrange import FEATURE_TEST
from kit.program.source.c.variant import variant_chunks
from kit.program.source.chunk import Chunk, Role, names_of
from kit.program.source.languages import PythonProgram, parse_file
from kit.program.source.program import blank, code_only, is_python
from kit.program.source.python.splice import meaning
from kit.program.source.snippet import Snippet
from kit.trace.source import Source

type _Problem = tuple[int, str]  # a line of the answer, and what is wrong with it

_WORD = re.compile(r"(?<![\w$])[^\W\d][\w$]*")
_SYSTEM_INCLUDE = re.compile(r"#\s*include\s*<(\w[\w/-]*\.h|[a-z_]+)>")
# These only choose what the system's headers declare.
_FEATURE_REQUEST = re.compile(
    rf"""^(?P<guard>[ \t]*\#[ \t]*ifndef[ \t]+({FEATURE_TEST})\s*\n)?
    [ \t]*\#[ \t]*define[ \t]+({FEATURE_TEST})([ \t]+\d+L?)?[ \t]*$
    (?(guard)\s*\#[ \t]*endif[ \t]*$)""",
    re.MULTILINE | re.VERBOSE,
)
_LEAVES = re.compile(
    r"_?[eE]xit|quick_exit|(pthread|thrd)_exit|PyThread_exit_thread"
    r"|Py_Exit\w*|Py_Finalize\w*|PyExc_SystemExit|PyErr_Print\w*"
)
_REACHES_PAST_THE_PROGRAM = re.compile(
    rf"{FEATURE_TEST}"  # as a word, one would vanish from the code and not from these rules' view
    r"|asm|_Pragma|kit_\w+|(PyImport|PySys|PyFrame)_\w+|PyEval_Get\w+|PyThreadState_GetFrame"
    r"|__(?!atomic_|ATOMIC_|sync_)"
    r"(?!(attribute__|thread|func__|FILE__|LINE__|typeof__|builtin_expect)$)\w+"
)
_ATTRIBUTE = re.compile(r"\b__attribute__\b|(\[|<:)\s*(\[|<:)")
_HARMLESS_ATTRIBUTE = re.compile(
    r"__attribute__\s*\(\(\s*"
    r"(constructor|destructor|cleanup|unused|noinline|aligned|packed|fallthrough)"
    r"\s*(\(\s*\w+\s*\))?\s*\)\)"
    r"|\[\[\s*(maybe_unused|nodiscard|fallthrough|likely|unlikely)\s*\]\]"
)
# Either could make the compiler see code where these rules see a comment or a string.
_DISGUISE = re.compile(r'\\[ \t\f\v]*$|\b(u8|[uUL])?R"', re.MULTILINE)

# It would be read as a character's start.
_HEX_SEPARATOR = re.compile(r"\b\d[\w']*[a-fA-F]'[\da-fA-F]")
_LIBRARYS_OWN = re.compile(r"\bnamespace\s+std\b(?!\s*(::\s*\w+\s*)*;)|\btemplate\s*<\s*>")

_NO_MACROS = (
    "a macro could switch the checks off, so an answer's only preprocessor lines are "
    "#include <...> and feature requests such as #define _GNU_SOURCE."
)
_USE_AN_ENUM = " For a constant, write enum { NAME = 1 };"
_NO_LEAVING = (
    "could end a scenario before its checks have run, so an answer may not use that name. "
    "To end a thread, return from its function."
)
_NO_REACHING = "could reach past the program to what checks it, so an answer may not use that name."


def objections(answer: Source, base: Snippet, replaceable: Sequence[str]) -> list[Objection]:
    """Text that cannot be read as C raises KitError."""
    if isinstance(base.program, PythonProgram):
        return python_rules.objections(answer, base, replaceable)
    answer = replace(answer, name=base.program.variant_name(answer.name))
    own = definitions(base)
    code = _FEATURE_REQUEST.sub(lambda found: blank(found[0]), code_only(answer.text))
    found = [
        *_preprocessing(answer, code, base, replaceable),
        *_forbidden_words(code, own, replaceable),
    ]
    reasons = {*starmap(Objection, found)} or {*_replacements(answer, own, replaceable)}
    return [each._replace(file=answer.name) for each in sorted(reasons)]


def definitions(snippet: Snippet) -> list[Chunk]:
    chunks = (chunk for file in snippet.program.files for chunk in parse_file(file))
    return [chunk for chunk in chunks if chunk.names and chunk.role is not Role.DECLARATION]


def tokens(chunk: Chunk) -> list[str]:
    """Equal for two chunks that differ only in comments and layout."""
    if is_python(chunk.piece.source):
        return [meaning(chunk)]
    pattern = r"""/\*.*?\*/|//[^\n]*|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|[-+&|<>=]+|\S)"""
    return [token for token in re.findall(pattern, chunk.piece.text, re.DOTALL) if token]


def tokens_by_name(snippet: Snippet) -> dict[str, list[str]]:
    return {name: tokens(chunk) for chunk in definitions(snippet) for name in sorted(chunk.names)}


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _preprocessing(
    answer: Source, code: str, base: Snippet, replaceable: Sequence[str]
) -> Iterator[_Problem]:
    known = {row.strip() for source in base.sources for row in source.text.split("\n")}
    for number, row in enumerate(code.split("\n"), 1):
        if not re.search("#|%:", row) or _SYSTEM_INCLUDE.fullmatch(row.strip()):
            continue
        if re.match(r"\s*#\s*include\b", row):
            if answer.line(number).strip() not in known:
                yield number, "an answer may include only system headers, such as <stdlib.h>."
            continue
        macro = re.fullmatch(r"\s*#\s*define\s+(\w+)([^#%]*)", row)
        if not macro or macro[1] not in replaceable:
            is_constant = macro and re.match(r"\s+\(?-?\d", macro[2])
            yield number, _NO_MACROS + (_USE_AN_ENUM if is_constant else "")
    for found in _DISGUISE.finditer(answer.text):
        yield _line(answer.text, found.start()), "an answer has no continued lines or raw strings."
    for found in _HEX_SEPARATOR.finditer(answer.text):
        yield _line(answer.text, found.start()), "write this number with no separators."


def _forbidden_words(code: str, own: list[Chunk], replaceable: Sequence[str]) -> Iterator[_Problem]:
    leavers = _functions_that_leave(own).difference(replaceable)
    for word in _WORD.finditer(code):
        if _LEAVES.fullmatch(word[0]) or word[0] in leavers:
            yield _line(code, word.start()), f"{word[0]} {_NO_LEAVING}"
        elif _REACHES_PAST_THE_PROGRAM.fullmatch(word[0]):
            yield _line(code, word.start()), f"{word[0]} {_NO_REACHING}"
    for found in _ATTRIBUTE.finditer(code):
        if not _HARMLESS_ATTRIBUTE.match(code, found.start()):
            yield _line(code, found.start()), "this attribute could hide code from the search."
    for found in _LIBRARYS_OWN.finditer(code):
        yield _line(code, found.start()), "an answer may not add to std, or specialise a template."


def _functions_that_leave(own: list[Chunk]) -> set[str]:
    leavers: set[str] = set()
    while more := [
        chunk
        for chunk in own
        if not chunk.names <= leavers
        and any(name in leavers or _LEAVES.fullmatch(name) for name in chunk.mentions)
    ]:
        leavers |= names_of(more)
    return leavers


def _replacements(
    answer: Source, own: list[Chunk], replaceable: Sequence[str]
) -> Iterator[Objection]:
    allowed = {
        f"{kind}{name}" for name in replaceable for kind in ("", "struct ", "union ", "enum ")
    }
    # A type's tag and its enumerators go with its typedef.
    allowed |= names_of(
        chunk for chunk in own if chunk.role is Role.TYPE and chunk.tag and chunk.names & allowed
    )
    protected = names_of(own) - allowed
    borrowed = {name for chunk in own for name in chunk.mentions} - names_of(own)
    unchanged = [tokens(chunk) for chunk in own]
    process = ctypes.CDLL(None)
    for chunk in variant_chunks(answer):
        if chunk.role is Role.DECLARATION or tokens(chunk) in unchanged:
            continue
        line = chunk.piece.line + _line(chunk.code, len(chunk.code) - len(chunk.code.lstrip())) - 1
        for name in (name for name in chunk.names if not re.fullmatch(FEATURE_TEST, name)):
            # In C++, a member goes with its class, and an operator would apply in the checks too.
            parts = set() if name in allowed else {name, *name.split("::")}
            is_operator = any(re.match(r"operator(\W|new|delete)", part) for part in parts)
            is_taken = name in borrowed or name.startswith(("mem", "pthread_"))
            if parts & protected or (is_operator and "::" not in name):
                yield trespass(line, name, replaceable)
            elif is_taken and hasattr(process, name):
                advice = f"{name} belongs to the system's libraries. Choose another name."
                yield Objection(line, advice)
