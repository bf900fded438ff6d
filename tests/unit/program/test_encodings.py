"""The compiler gets the user's bytes, Python's text is Python's own, and people are shown text."""

import shutil

import pytest

from kit.base.errors import KitError
from kit.base.places import INCIDENTS
from kit.course.incidents.incident import load_incident
from kit.program.compile.build import build
from kit.program.from_files import subject_from_files
from kit.program.source.files import read_code
from kit.program.source.snippet import Snippet

BOM = b"\xef\xbb\xbf"
LITERALS = {
    "utf-8": "café".encode(),
    "latin-1": b"caf\xe9",
    "koi8-r": "чай".encode("koi8-r"),
    "mixed": "é".encode() + b"\xe9",
    "every byte": bytes(range(0x80, 0x100)),
}


def returning(literal, name=b"f"):
    return b'char *%s(void) { return "%s"; }\n' % (name, literal)


@pytest.mark.parametrize("mark", [b"", BOM])
def test_a_string_holds_the_bytes_that_were_saved(tmp_path, load, compiler, mark):
    functions = [returning(each, b"f%d" % n) for n, each in enumerate(LITERALS.values())]
    (tmp_path / "a.c").write_bytes(mark + b"".join(functions))
    lib = load(Snippet.from_files(tmp_path / "a.c"))
    assert [lib[f"f{n}"]() for n in range(len(LITERALS))] == list(LITERALS.values())


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_which_no_compiler_reads_becomes_utf_8(tmp_path, load, encoding):
    text = "\ufeff" + returning("café".encode()).decode()
    (tmp_path / "a.c").write_bytes(text.encode(encoding))
    assert load(Snippet.from_files(tmp_path / "a.c")).f() == "café".encode()


def test_each_file_and_variant_keeps_its_own_bytes(tmp_path, load):
    (tmp_path / "caf\udce9.h").write_bytes(returning(b"h\xe9", b"header"))
    (tmp_path / "d\udce9j\udce0.c").write_bytes(b'#include "caf\xe9.h"\n' + returning(b"\xe0"))
    base = Snippet.from_files(tmp_path / "d\udce9j\udce0.c")
    snippet = base.variant('char *g(void) { return "é"; }')
    lib = load(snippet)
    assert (lib.header(), lib.f(), lib.g()) == (b"h\xe9", b"\xe0", "é".encode())
    assert [source.name for source in snippet.sources] == ["déjà.c", "café.h", "variant.c"]


def test_an_incidents_files_keep_their_bytes(tmp_path, load):
    folder = shutil.copytree(INCIDENTS / "wal-lock-order", tmp_path / "demo")
    for path in folder.glob("*.c"):
        path.write_bytes(path.read_bytes() + returning(b"\xe9" + path.name.encode()))
    for variant in list(load_incident(folder).variants.values())[:2]:
        assert load(variant).f() == b"\xe9" + variant.name.encode()


def test_listings_and_errors_show_windows_text(tmp_path):
    (tmp_path / "a.c").write_bytes(returning(b"\x93caf\xe9\x94 \x81") + b"#error d\xe9j\xe0\n")
    base = Snippet.from_files(tmp_path / "a.c")
    fixed = base.variant('char *f(void) { return ""; }')
    for shown in (base, base.show("f"), fixed.diff()):
        assert all("“café” �" in each for each in shown._repr_mimebundle_().values())
    with pytest.raises(KitError, match=r"a.c:2: error: (#error )?déjà\n +2 \| #error déjà"):
        build(base, compile_flags=())


@pytest.mark.parametrize("raw", [b"\xff\xfea\x00b", "int n;".encode("utf-32"), b"int\0n;"])
def test_what_is_no_text_is_refused(tmp_path, raw):
    (tmp_path / "a.c").write_bytes(raw)
    with pytest.raises(KitError, match="not a text file"):
        Snippet.from_files(tmp_path / "a.c")


def test_half_a_character_is_refused():
    with pytest.raises(KitError, match="half of a character"):
        Snippet('char *s = "\ud83d";')


@pytest.mark.parametrize(
    ("head", "literal", "value"),
    [
        (b"", "é".encode(), "é"),
        (BOM, "é".encode(), "é"),
        (b"# coding: latin-1\r\n", "é".encode(), "Ã©"),
        (b"# coding: cp1252\n", b"\x80", "€"),
        (b"#!/bin/python\n# -*- coding: koi8-r -*-\n", "чай".encode("koi8-r"), "чай"),
    ],
)
def test_python_is_read_as_python_reads_it(tmp_path, head, literal, value):
    (path := tmp_path / "a.py").write_bytes(head + b'print("%s")\n' % literal)
    script = subject_from_files([path], [], hold_gil=False).python
    assert script.text == Snippet.from_files(path).sources[0].code
    assert script.text.endswith(f'print("{value}")\n')


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_what_python_would_not_run_is_a_snippet_but_no_script(tmp_path, encoding):
    (path := tmp_path / "a.py").write_bytes('\n\nprint("€")\n'.encode(encoding))
    assert read_code(path) == '\n\nprint("€")\n'
    with pytest.raises(KitError, match=r"Python would not run .*a\.py.*Save it as UTF-8"):
        subject_from_files([path], [], hold_gil=False)


@pytest.mark.parametrize("head", [b"# coding: nope", b"# coding: hex", BOM + b"# coding: latin-1"])
def test_a_wrong_coding_line_is_refused(tmp_path, head):
    (path := tmp_path / "a.py").write_bytes(head + b"\nprint()\n")
    with pytest.raises(KitError, match="because of its encoding"):
        subject_from_files([path], [], hold_gil=False)
