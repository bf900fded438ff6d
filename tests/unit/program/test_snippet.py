import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kit
from kit.base.errors import KitError
from kit.program.compile.build import build
from kit.program.debuginfo.debug_info import DebugInfo
from kit.program.source.snippet import Snippet
from tests.support.places import PROGRAMS

SOME_C = PROGRAMS / "verdicts/lock_order_ok.c"
BASE = Snippet(
    "int one(void) { return 1; }\n\n// Twice one.\nint two(void) { return 2 * one(); }\n"
)
FIXED = BASE.variant("\nint one(void) { return 3; }\n", "fix.c")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def test_a_snippet_is_an_immutable_value():
    assert pickle.loads(pickle.dumps(FIXED)) == FIXED != BASE
    with pytest.raises(AttributeError):
        BASE.name = "other.c"


def test_a_warm_worker_imports_no_heavy_library_and_starts_no_process():
    DebugInfo.load(build(FIXED, compile_flags=()))
    script = """
import pickle, subprocess, sys
from kit.program.compile.build import build
from kit.program.debuginfo.debug_info import DebugInfo
subprocess.Popen = None
info = DebugInfo.load(build(pickle.load(sys.stdin.buffer), compile_flags=()))
print(sorted(info.exports), {"tree_sitter", "pygments", "elftools"} & set(sys.modules))
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(FIXED), cwd=Path(kit.__file__).parents[1]
    )
    assert output == b"['one', 'two'] set()\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = "// déjà vu\nint f(void) { return 7; }\n"
    write(tmp_path, {"a.c": text.replace("\n", newline).encode(encoding)})
    assert Snippet.from_files(tmp_path / "a.c").sources[0].text == text


def test_files_are_separate_units_with_flags_and_headers(tmp_path, load, compiler):
    folder = tmp_path / "mes données"
    write(
        folder,
        {
            "src/été 1.c": '#include "../shared.h"\n#include "../shared.h"\n#include <far.h>\n'
            "static int own = 1;\nint total(void) { return own + other() + FAR + SIZE; }",
            "lib/util.c": '#define WHICH "../shared.h"\n#include WHICH\n'
            "static int own = 20;\nint other(void) { return own + near(); }",
            "src/util.c": "int unused;",
            "shared.h": b"\xef\xbb\xbf#pragma once\r\nint other(void);\r\n"
            b"static int near(void) { return 300; }",
            "include/far.h": "#define FAR 4000",
        },
    )
    snippet = Snippet.from_files(
        *(folder / name for name in ("src/été 1.c", "lib/util.c", "src/util.c")),
        flags=["-I", str(folder / "include"), "-DSIZE=50000"],
    )
    assert load(snippet).total() == 54321
    names = [source.name for source in snippet.sources]
    assert names == ["été 1.c", "lib/util.c", "src/util.c", "shared.h", "far.h"]
    lines = DebugInfo.load(build(snippet, compile_flags=())).lines
    assert {str(place) for _, place in lines if place} == {
        "été 1.c:5",
        "lib/util.c:4",
        "shared.h:3",
    }


def test_a_changed_header_rebuilds(tmp_path, load):
    write(tmp_path, {"a.c": '#include "a.h"\nint f(void) { return N; }', "a.h": '#include "b.h"'})
    for number in (1, 2):
        write(tmp_path, {"b.h": f"#define N {number}"})
        assert load(Snippet.from_files(tmp_path / "a.c")).f() == number


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Snippet.from_files("absent.c"), "absent.c: No such file"),
        (Snippet.from_files, "at least one"),
        (lambda: Snippet(" " * 2_000_001), "limit of 2 MB"),
        (lambda: Snippet.from_files("/dev/zero"), "limit of 2 MB"),
        (lambda: Snippet.from_files(shutil.which("true")), "not a text file"),
        (lambda: Snippet.from_files(["a.c"]), "argument of its own"),
        (lambda: Snippet.from_files(__file__, flags="-DX"), "list of strings"),
        (lambda: Snippet.from_files(SOME_C, flags=["-Iabsent"]), "absent does not exist"),
        (lambda: Snippet(Path("a.c")), "from_files"),
        (lambda: Snippet("", "a\nb"), "short label"),
        (BASE.diff, "not a variant"),
        (lambda: BASE.show("three"), "It defines: one, two"),
    ],
)
def test_bad_input_names_its_cause(action, message):
    with pytest.raises(KitError, match=message):
        action()


def test_lines_are_shown_with_their_own_numbers():
    assert repr(BASE.show("two")) == "3  // Twice one.\n4  int two(void) { return 2 * one(); }"
    assert repr(FIXED.diff()).split("\n") == [
        "snippet.c:1  - int one(void) { return 1; }",
        "fix.c:2      + int one(void) { return 3; }",
    ]
    assert repr(FIXED.diff(FIXED)) == "No difference."
    assert FIXED._repr_mimebundle_()["text/plain"].startswith("fix.c:2      int one(void)")


def test_source_text_stays_text_in_html():
    snippet = Snippet('char *s = "<script>"; // <img>', "<b>.c").variant("int x = 1<2;", "<i>.c")
    html = snippet._repr_mimebundle_()["text/html"]
    assert "&lt;script&gt;" in html
    assert not any(tag in html for tag in ("<script", "<img", "<b>", "<i>"))
