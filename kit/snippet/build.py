"""Turns a snippet into a shared library, once."""

import hashlib
import os
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from kit.snippet import cache, struct_copies
from kit.snippet.compiler import Compiler, find_compiler, lenient_flags
from kit.snippet.diagnostics import compile_error, link_error
from kit.snippet.program import Program
from kit.snippet.snippet import Snippet
from kit.trace.errors import KitError

_COMPILE = ("-c", "-g", "-fPIC", "-std=gnu17", "-fcommon", "-fdiagnostics-color=never")
_LINK = (
    "-shared",
    "-pthread",
    # A snippet's own `step` or `send` must not lose to the C library's function of that name.
    "-Wl,-Bsymbolic",
    # Python's functions are rightly undefined until loading, so `link_error` judges each name.
    "-Wl,-z,defs,--warn-unresolved-symbols",
)
_SEARCH_PATHS = ("CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH")
_HARDWARE_LOCK = Path(__file__).with_name("hardware_lock.c")


def build(
    snippet: Snippet, *, compile_flags: Sequence[str], link_flags: Sequence[str] = ()
) -> Path:
    """The library's path in the cache. Neither set of flags reaches the other's stage."""
    if snippet._is_python:
        raise KitError(f"{snippet.name} is Python, so there is no library to build from it.")
    program = snippet._program
    compiler = find_compiler()
    python_headers = sysconfig.get_path("include")
    compiling = (*_COMPILE, *program.flags, "-isystem", python_headers, *compile_flags)
    # A scheduler makes each call into the hardware one step. With none, a lock has to.
    needs_lock = bool(snippet._hardware_sources) and "-fsanitize=thread" not in compile_flags
    lock = ("-O2", "-fPIC", str(_HARDWARE_LOCK)) if needs_lock else ()
    linking = (*_LINK, *lock, *link_flags, "-lm")
    entry = cache.cache_folder() / _key(program, compiler, compiling, linking)
    if not cache.is_whole(entry):
        with cache.scratch_folder() as folder:
            objects = _compile(program, compiler, compiling, folder, needs_lock)
            succeeded, output = compiler.run(*objects, *linking, "-o", cache.LIBRARY, folder=folder)
            if error := link_error(succeeded, output.replace(f"{folder}/", ""), program.sources):
                raise error
            cache.publish(folder / cache.LIBRARY, program.sources, entry)
    return entry / cache.LIBRARY


def _key(
    program: Program, compiler: Compiler, compiling: Sequence[str], linking: Sequence[str]
) -> str:
    search_paths = [os.environ.get(name) for name in _SEARCH_PATHS]
    inputs = (cache.FORMAT, sys.version, compiler.identity(), search_paths, compiling, linking)
    digest = hashlib.sha256(ascii((inputs, program)).encode())
    for flag in linking:
        if not flag.startswith("-") and Path(flag).is_file():
            digest.update(Path(flag).read_bytes())
    return digest.hexdigest()[:32]


def _compile(
    program: Program, compiler: Compiler, flags: Sequence[str], folder: Path, needs_lock: bool
) -> list[str]:
    texts = {file.path: file.for_compiler() for file in program.files}
    if "-Werror" not in flags:
        flags = (*lenient_flags(compiler), *flags)
    checks_copies = "-fsanitize=thread" in flags and not compiler.is_clang()
    units = [file for file in program.files if file.is_unit]
    objects = [f"{number}.o" for number in range(len(units))]
    tree = folder / "source"

    def compile_all() -> list[struct_copies.Copy]:
        for name, text in texts.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(text, encoding="utf-8", errors="replace")
        for file, product in zip(units, objects, strict=True):
            succeeded, output = compiler.run(
                *flags,
                *(["-finstrument-functions"] if needs_lock and file.is_hardware else []),
                *([f"{struct_copies.DUMP_FLAG}../{product}.ssa"] if checks_copies else []),
                f"-fdebug-prefix-map={tree}=.",
                *("-x", "c", f"./{file.path}", "-o", f"../{product}"),
                folder=tree,
            )
            if not succeeded:
                raise compile_error(output.replace(f"{tree}/", ""), program.sources)
        if not checks_copies:
            return []
        dump = "".join(path.read_text(errors="replace") for path in sorted(folder.glob("*.ssa")))
        variables = struct_copies.variables_in(folder / product for product in objects)
        return list(struct_copies.unseen_copies(dump, variables))

    if copies := compile_all():
        texts = {name: struct_copies.expose(text, copies) for name, text in texts.items()}
        with suppress(KitError):
            copies = compile_all()
    if copies:
        raise KitError(
            f"{copies[0].source}:{copies[0].line}: this call copies a struct in a way that the "
            "scheduler cannot see. Pass or receive it through a local variable."
        )
    return objects
