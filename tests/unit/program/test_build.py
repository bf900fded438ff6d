import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import kit
from kit.base.errors import KitError
from kit.program.compile.build import build
from kit.program.compile.cache import cache_folder
from kit.program.debuginfo.debug_info import DebugInfo
from kit.program.source.snippet import Snippet

pytestmark = pytest.mark.usefixtures("cache")

ANSWER = Snippet("int n = 42;\nint f(void) { return n; }")


def error_of(snippet, compile_flags=(), **options):
    with pytest.raises(KitError) as caught:
        build(snippet, compile_flags=compile_flags, **options)
    return str(caught.value)


def test_compile_flags_do_not_reach_the_link(compiler):
    library = build(ANSWER, compile_flags=["-fsanitize=thread"])
    assert "__tsan_read4" in DebugInfo.load(library).imports
    assert b"libtsan" not in library.read_bytes()


def test_legacy_c_builds(load, compiler):
    legacy = """
        static count;
        int old();
        f() { int *p = 0; char *q = p; int n = q; return later(40) + old(1, 1) + n; }
        int later(n) { return n; }
        int old(a, b) { return a + b; }
        int nothing() { return; }
        typedef int bool;
    """
    assert load(Snippet(legacy)).f() == 42


@pytest.mark.parametrize("spelling", ["inline", "__inline__", "SMALL"])
def test_a_function_that_is_only_inline_is_also_an_ordinary_one(load, tmp_path, spelling):
    (tmp_path / "a.c").write_text(f"{spelling} int g(void) {{ return 42; }}\nf() {{ return g(); }}")
    assert load(Snippet.from_files(tmp_path / "a.c", flags=["-DSMALL=inline"])).f() == 42


def test_a_missing_name_is_blamed_under_the_modern_meaning_of_inline():
    source = "extern inline int g(void) { return 1; }\nint f(void) { return g() + absent(); }"
    message = error_of(Snippet(source))
    assert "'absent' is used but never defined" in message
    assert "'g'" not in message


def test_werror_is_not_softened():
    assert "snippet.c:1: error" in error_of(Snippet("f(void) { return 1; }"), ["-Wall", "-Werror"])


def test_a_snippets_own_function_beats_the_c_librarys(load):
    assert load(Snippet("int nice(void) { return 42; }\nint f(void) { return nice(); }")).f() == 42


def test_a_compiler_error_shows_the_users_line(compiler, cache):
    message = error_of(Snippet("int f(void) {\n  return nope;\n}", 'my "é" cell'))
    assert 'my "é" cell:2: error:' in message
    assert "    2 |   return nope;\n      |          ^" in message
    assert "/" not in message
    assert not list(cache.iterdir())


def test_a_missing_header_is_named(compiler):
    assert "snippet.c:2: error:" in error_of(Snippet('\n#include "absent.h"'))


def test_a_duplicate_definition_is_a_link_error(tmp_path, compiler):
    for name in "ab":
        (tmp_path / f"{name}.c").write_text("\nint f(void) { return 1; }")
    message = error_of(Snippet.from_files(tmp_path / "a.c", tmp_path / "b.c"))
    assert "a.c:2: error: 'f' is defined in more than one file" in message
    assert "/" not in message


def test_another_library_can_supply_a_name():
    user = Snippet("int f(void);\nint g(void) {\n  return f();\n}")
    assert "snippet.c:3: error: 'f' is used but never defined" in error_of(user)
    library = build(user, compile_flags=(), link_flags=[str(build(ANSWER, compile_flags=()))])
    assert "f" in DebugInfo.load(library).imports


def test_a_missing_compiler_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("CC", "absent-cc")
    assert "absent-cc, which was not found" in error_of(ANSWER)
    monkeypatch.delenv("CC")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert "c-compiler" in error_of(ANSWER)


def test_the_key_covers_content_flags_and_compiler(monkeypatch):
    paths = [
        build(ANSWER, compile_flags=()),
        build(ANSWER.variant("int n;"), compile_flags=()),
        build(ANSWER, compile_flags=["-DX"]),
        build(ANSWER, compile_flags=(), link_flags=["-lm"]),
    ]
    assert build(ANSWER, compile_flags=()) == paths[0]
    monkeypatch.setenv("CC", "cc -DY")
    assert len({*paths, build(ANSWER, compile_flags=())}) == 5


@pytest.mark.parametrize("spelling", ["-include {}", "-include{}", "-Wp,-include,{},-DX"])
def test_the_key_covers_a_file_that_a_flag_names(tmp_path, load, spelling):
    (source := tmp_path / "a.c").write_text("int f(void) { return N; }")
    flags = [word.format(tmp_path / "n.h") for word in spelling.split()]
    for number in (1, 2):
        (tmp_path / "n.h").write_text(f"#define N {number}")
        assert load(Snippet.from_files(source, flags=flags)).f() == number


def test_copies_of_the_kit_share_what_they_build_until_their_files_differ(tmp_path):
    script = """
import kit.program.compile.build as module
from kit.program.source.snippet import Snippet
flags = ["-include", f"{module.__file__}.h", f"-I{module.__file__.rpartition('/')[0]}"]
print(module.build(Snippet("int n = N;"), compile_flags=flags))
"""
    built = []
    for name, number in ("one", 1), ("another", 1), ("changed", 2):
        copy = tmp_path / name / "kit"
        for room in ("base", "trace", "program"):
            shutil.copytree(Path(kit.__file__).with_name(room), copy / room)
        (copy / "__init__.py").touch()
        (copy / "program/compile/build.py.h").write_text(f"#define N {number}")
        built.append(subprocess.check_output([sys.executable, "-c", script], cwd=copy.parent))
    assert built[0] == built[1] != built[2]


def test_concurrent_builds_agree(cache, load):
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(lambda _: build(ANSWER, compile_flags=()), range(4)))
    assert [path.parent for path in paths] == list(cache.glob("*/"))
    assert load(ANSWER).f() == 42


def test_a_damaged_entry_is_rebuilt(load):
    library = build(ANSWER, compile_flags=())
    DebugInfo.load(library)
    for path in library.parent.iterdir():
        if path.suffix != ".json":
            path.write_bytes(path.read_bytes()[:100])
    assert load(ANSWER).f() == 42


def test_an_unusable_cache_says_how_to_move_it(cache):
    cache.parent.write_text("")
    assert "Set KIT_CACHE" in error_of(ANSWER)


def test_the_cache_follows_xdg(monkeypatch, tmp_path):
    monkeypatch.delenv("KIT_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder().parent == tmp_path / "postmortem-kit"
