"""Compiles each of a program's units to an object file."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from kit.base.errors import KitError
from kit.base.processor import IS_ARM
from kit.program.compile import cache, struct_copies
from kit.program.compile.arm import with_hooks_for_arm
from kit.program.compile.compiler import find_compiler
from kit.program.compile.diagnostics import compile_error
from kit.program.compile.fences import with_visible_fences
from kit.program.compile.literals import with_literals_apart
from kit.program.compile.pointer_hooks import (
    EXPOSED,
    ON_ARITHMETIC,
    ON_DEREFERENCE,
    with_handlers_always_called,
)
from kit.program.compile.symbols import symbols_in
from kit.program.source.program import File, Program, is_cxx

type FlagsFor = Callable[[File], Sequence[str]]

CHECKS_BOUNDS = "-fsanitize=bounds"
_PLACE = re.compile(r"^(.+?:\d+):", re.MULTILINE)
_UNDECLARED = re.compile(r"(?:implicit declaration of|call to undeclared) function '(\w+)'")
# With these, the compiler's guess that a function takes and returns `int` would do harm.
_NEEDS_ITS_TYPE = re.compile(
    r"(m|c|re|aligned_)alloc|alloca|(mem|str)(?!n?cmp)\w+|labs|sqrt|pow|exp|log|sin|cos|fabs|floor|ceil"
)
_TO_ASSEMBLY = ("-S", "-fno-verbose-asm")  # clang can spend most of a build on its comments
_MOST_AT_ONCE = 4  # a compiler may take 600 MB


class Objects(NamedTuple):
    paths: list[Path]
    unchecked: str  # the line that kept the locals from getting their checks, if one did


def compile_objects(program: Program, flags_for: FlagsFor, folder: Path) -> Objects:
    units = _Units(program, flags_for, folder)
    texts = {file.path: file.for_compiler() for file in program.files}
    if any("-fsanitize=thread" in flags_for(file) for file in units.objects):
        texts = {path: with_visible_fences(text) for path, text in texts.items()}
    marked, unchecked = units.with_checked_locals(texts), ""
    try:
        copies, texts = units.compile(marked), marked
    except KitError as error:  # the user's own, or else a macro hides a jump into a block
        if marked == texts:
            raise
        copies = units.compile(texts)
        unchecked = next(iter(_PLACE.findall(str(error))), program.sources[0].name)
    if declarations := units.missing_declarations():
        texts |= {path: lines + texts[path] for path, lines in declarations.items()}
        copies = units.compile(texts)
    if copies:
        with suppress(KitError):
            copies = units.compile(struct_copies.expose_all(texts, copies))
    if copies:  # inside a macro, where a call can be found only once that has been expanded
        with suppress(KitError):
            texts |= units.expanded(texts)
            exposed = struct_copies.expose_all(texts, units.compile(texts, "-fpreprocessed"))
            copies = units.compile(exposed, "-fpreprocessed")
    if copies:
        raise KitError(
            f"{copies[0].source}:{copies[0].line}: this call copies a struct in a way that the "
            "scheduler cannot see. Pass or receive it through a local variable."
        )
    return Objects(list(units.objects.values()), unchecked)


def headers_read(folder: Path) -> list[str]:
    """The full paths in the rules for Make that the compiler left there."""
    rules = " ".join(os.fsdecode(path.read_bytes()) for path in folder.glob("*.d"))
    escaped = re.findall(r"(?<=[^\\] )/(?:\\ |\S)+", rules)
    return sorted({re.sub(r"\\([ #])|\$(\$)", r"\1\2", path) for path in escaped})


class _Units:
    def __init__(self, program: Program, flags_for: FlagsFor, folder: Path) -> None:
        self._sources, self._flags_for, self._tree = program.sources, flags_for, folder / "source"
        files = (file for file in program.files if file.is_unit)
        self.objects = {file: folder / f"{number}.o" for number, file in enumerate(files)}
        self._undeclared: dict[File, set[str]] = {}
        self._with_unseen_copies = [
            file
            for file in self.objects
            if "-fsanitize=thread" in flags_for(file)
            and not (is_cxx(file.path) or find_compiler().is_clang())
        ]

    def compile(self, texts: dict[str, str], *flags: str) -> list[struct_copies.Copy]:
        """Returns the copies that have no hook. `flags` are for the units that may have some."""
        self._write(texts)
        dumps = {file: self.objects[file].with_suffix(".ssa") for file in self._with_unseen_copies}
        extra = {f: (*flags, f"{struct_copies.DUMP_FLAG}../{dumps[f].name}") for f in dumps}
        self._compile_each(extra, has_members=any(f"{EXPOSED}(" in text for text in texts.values()))
        # A file with no function has no dump.
        dump = "".join(path.read_text(errors="replace") for path in dumps.values() if path.exists())
        if not dump:
            return []
        variables = struct_copies.variables_in(self.objects.values())
        return list(struct_copies.unseen_copies(dump, variables))

    def with_checked_locals(self, texts: dict[str, str]) -> dict[str, str]:
        if not any(CHECKS_BOUNDS in self._flags_for(file) for file in self.objects):
            return texts
        from kit.program.compile.scopes import with_checked_locals  # slow to import

        return with_checked_locals(texts, has_cxx=any(is_cxx(file.path) for file in self.objects))

    def missing_declarations(self) -> dict[str, str]:
        """By file, what a compiler knows of an undeclared `malloc` unless built-ins are off."""
        result: dict[str, str] = {}
        own = {symbol.name for symbol in symbols_in(*self.objects.values()) if symbol.is_defined}
        for file, names in self._undeclared.items():
            for name in sorted(names - own):
                line = f"__typeof__(__builtin_{name}) {name};"
                if name == "alloca" or find_compiler().is_clang():
                    line = f"#define {name} __builtin_{name}"
                guarded = f"#if __has_builtin(__builtin_{name})\n{line}\n#endif\n"
                result[file.path] = result.get(file.path, "") + guarded
        return result

    def expanded(self, texts: dict[str, str]) -> dict[str, str]:
        self._write(texts)
        products = {file: self.objects[file].with_suffix(".i") for file in self._with_unseen_copies}
        flags = ("-E", "-ftrack-macro-expansion=0", "-fno-working-directory")
        self._run_each(products, dict.fromkeys(products, flags))
        return {f.path: path.read_text("utf-8", "surrogateescape") for f, path in products.items()}

    def _compile_each(self, flags: Mapping[File, Sequence[str]], *, has_members: bool) -> None:
        hooked = [file for file in self.objects if ON_ARITHMETIC in self._flags_for(file)]
        assembly = {file: self.objects[file].with_suffix(".s") for file in hooked}
        flags = dict(flags)
        for file in hooked:
            # The second hook slows a build. With clang, nothing else shows where `p->id` leads.
            needs_both = has_members or find_compiler(is_cxx=is_cxx(file.path)).is_clang()
            flags[file] = (*flags.get(file, ()), *_TO_ASSEMBLY, *(ON_DEREFERENCE,) * needs_both)
        self._run_each(self.objects | assembly, flags)
        for file, path in assembly.items():
            text = with_literals_apart(with_handlers_always_called(path.read_text("latin-1")))
            path.write_text(with_hooks_for_arm(text) if IS_ARM else text, "latin-1")
            arguments = ("-c", path.name, "-o", self.objects[file].name)
            compiler = find_compiler(is_cxx=is_cxx(file.path))
            succeeded, output = compiler.run(*arguments, folder=path.parent)
            if not succeeded:
                self._take(file, succeeded, output)

    def _write(self, texts: dict[str, str]) -> None:
        for name, text in texts.items():
            (self._tree / name).parent.mkdir(parents=True, exist_ok=True)
            (self._tree / name).write_text(text, "utf-8", "surrogateescape")

    def _run_each(self, products: dict[File, Path], flags: Mapping[File, Sequence[str]]) -> None:
        """Side by side. The error is that of the first file that has one."""
        cores = min(len(os.sched_getaffinity(0)), _MOST_AT_ONCE)
        running: dict[File, Callable[[], tuple[bool, str]]] = {}
        with ExitStack() as compilers:
            for due, new in zip_longest([*[None] * cores, *products], products):
                if due:
                    self._take(due, *running[due]())
                if new:
                    start = self._started(new, products[new], *flags.get(new, ()))
                    running[new] = compilers.enter_context(start)

    def _started(
        self, file: File, product: Path, *flags: str
    ) -> AbstractContextManager[Callable[[], tuple[bool, str]]]:
        return find_compiler(is_cxx=is_cxx(file.path)).started(
            *self._flags_for(file),
            *flags,
            *("-MF", f"../{product.name}.d"),
            f"-fdebug-prefix-map={self._tree}=.",
            *(f"./{file.path}", "-o", f"../{product.name}"),
            folder=self._tree,
        )

    def _take(self, file: File, succeeded: bool, output: str) -> None:
        if not succeeded:
            cache.raise_if_full(output)
            raise compile_error(output.replace(f"{self._tree}/", ""), self._sources)
        self._undeclared[file] = set(filter(_NEEDS_ITS_TYPE.fullmatch, _UNDECLARED.findall(output)))
