import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit.base.errors import KitError
from kit.program.compile.build import build
from kit.program.debuginfo.debug_info import DebugInfo
from kit.program.source.c.parse import parse
from kit.program.source.program import Piece
from kit.program.source.snippet import Snippet

# In each case f() returns 42 only if the variant took effect.
CASES = {
    "function": ("int f(void) { return 1; }", "int f(void) { return 42; }"),
    "variable": ("static int n = 1;\nint f(void) { return n; }", "static int n = 42;"),
    "macro": ("#define N \\\n 1\nint f(void) { return N; }", "#undef N\n#define N 42"),
    "typedef": ("typedef char t;\nint f(void) { return sizeof(t); }", "typedef char t[42];"),
    "struct": (
        "struct s { char a; };\nint f(void) { return sizeof(struct s); }",
        "struct s { char a[42]; };",
    ),
    "struct under its typedef": (
        "typedef struct s { char a; } s_t;\nint f(void) { return sizeof(s_t); }",
        "struct s { char a[42]; };",
    ),
    "struct under its variable": (
        "static struct s { char a; } v;\nint f(void) { return sizeof v; }",
        "struct s { char a[42]; };",
    ),
    "variable of a struct": (
        "struct s { int a; } v;\nint f(void) { return v.a; }",
        "struct s v = {42};",
    ),
    "enum": ("enum e { A, B };\nint f(void) { return B; }", "enum e { A = 41, B };"),
    "anonymous enum": ("enum { A, B };\nint f(void) { return B; }", "enum { A = 40, C, B };"),
    "one enumerator": ("enum { A = 2, B = 1 };\nint f(void) { return A + B; }", "enum { B = 40 };"),
    "some declarators": (
        "int a = 1, b = 2, *c, d = 4;\nint f(void) { return a + b + c + d; }",
        "int a = 10, d = 20;\nint c = 10;",
    ),
    "tentative": ("int n;\nint n = 1;\nint f(void) { return n; }", "int n = 42;"),
    "function pointer": (
        "static int (*p)(void);\nint f(void) { return p(); }",
        "static int g(void) { return 42; }\nstatic int (*p)(void) = g;",
    ),
    "additions in any order": (
        "int f(void) { return 1; }",
        (
            "int f(void) { return g(); }\nstatic int g(void) { return v.a; }\n"
            "static t v = {N};\ntypedef struct { int a; } t;\n#define N M\n#define M 42"
        ),
    ),
    "later originals": (
        (
            "int f(void) { return 1; }\ntypedef int t;\nstatic t n = 40;\n"
            "static double g(void) { return 2; }"
        ),
        "int f(void) { return n + g(); }",
    ),
    "mutual recursion": (
        "int f(void) { return 1; }",
        (
            "static long a(int n) { return n ? b(n - 1) : 42; }\n"
            "static long b(int n) { return a(n); }\nint f(void) { return a(2); }"
        ),
    ),
    "recursive types": (
        "int f(void) { return 1; }",
        (
            "typedef struct a a_t;\ntypedef struct b b_t;\nstruct a { b_t *b; int n; };\n"
            "struct b { a_t a; };\nint f(void) { a_t a = {0, 42}; b_t b = {a}; return b.a.n; }"
        ),
    ),
    "new signature": (
        "static int g(void);\nint f(void) { return g(); }\nstatic int g(void) { return 1; }",
        "static int g(int n) { return n; }\nint f(void) { return g(42); }",
    ),
    "own prototype": (
        "int n;\nint f(void) { return n; }",
        "static void g(void) __attribute__((constructor));\nstatic void g(void) { n = 42; }",
    ),
    "include and feature macro": (
        "#include <stdio.h>\nint f(void) { return 1; }",
        '#define _GNU_SOURCE\n#include <string.h>\nint f(void) { return *strchrnul("*", 42); }',
    ),
    "both branches": (
        "#ifdef X\nint f(void) { return 1; }\n#else\nint f(void) { return 2; }\n#endif",
        "static int n = 42;\nint f(void) { return n; }",
    ),
    "conditional variant": (
        "int f(void) { return 1; }",
        "#ifdef X\nint f(void) { return 2; }\n#else\nint f(void) { return 42; }\n#endif",
    ),
    "awkward syntax": (
        (
            '#define API\n#ifdef __cplusplus\nextern "C" {\n#endif\n'
            "static _Thread_local int a = 1;\nstatic _Atomic(int) b = 1;\n"
            'char *s = "é}"; /* { */\n'
            "API int g(void) { return 1; } int f(void) { return a + b + g(); }"
        ),
        (
            "static _Thread_local int a = 10;\nstatic _Atomic(int) b = 2;\n"
            "API int g(void) { return 30; }"
        ),
    ),
    "old style": (
        "int g(a) int a; { return 1; }\nint f() { return g(42); }",
        "int g(a) int a; { return a; }",
    ),
    "Python's macros": (
        (
            "#include <Python.h>\nvoid g(void) {\n Py_BEGIN_ALLOW_THREADS\n g();\n"
            " Py_END_ALLOW_THREADS\n}\nPyMODINIT_FUNC PyInit_x(void) { return 0; }\n"
            "int f(void) { return 1; }"
        ),
        "void g(void) {}\nPyMODINIT_FUNC PyInit_x(void) { return 0; }\nint f(void) { return 42; }",
    ),
}


def places(snippet):
    lines = DebugInfo.load(build(snippet, compile_flags=())).lines
    return {place.function: str(place) for _, place in lines if place}


@pytest.mark.parametrize("case", CASES)
def test_a_variant_takes_effect(case, load):
    base, change = CASES[case]
    snippet = Snippet(base).variant(change)
    assert load(snippet).f() == 42
    assert load(snippet.variant("int extra;")).f() == 42


@given(st.lists(st.sampled_from([text for pair in CASES.values() for text in pair])), st.data())
def test_parsing_loses_no_text_even_of_broken_c(parts, data):
    text = "\n".join(parts)
    text = text[data.draw(st.integers(0, len(text))) :]
    chunks = parse(Piece("a.c", 1, text))
    assert "".join(chunk.piece.text for chunk in chunks) == text


def test_debug_lines_name_each_variant():
    base = Snippet(
        "int a(void) { return 1; }\nint b(void) { return 1; }\nint c(void) { return 1; }"
    )
    first = base.variant("\n\n\n\nint b(void) { return 2; }")
    second = first.variant("\nint a(void) { return 3; }")
    assert places(second) == {"a": "variant-2.c:2", "b": "variant.c:5", "c": "snippet.c:3"}
    assert [source.name for source in second.sources] == ["snippet.c", "variant.c", "variant-2.c"]


def test_lines_stay_right_after_a_skipped_branch():
    base = Snippet("#ifdef X\nint a(void) { return 1; }\n#endif\nint b(void) { return 1; }")
    assert places(base.variant("int a(void) {\n\n\n return 2; }")) == {"b": "snippet.c:4"}


def test_a_member_is_not_mistaken_for_a_variable_of_the_same_name():
    base = Snippet("struct s { int a; };\nint id;\n")
    assert repr(base.variant("struct s { int id; };").show()).endswith("int id;")


def test_a_variant_reaches_every_file(tmp_path, load):
    files = {
        "s.h": "#ifndef S_H\n#define S_H\nstruct s { char a; };\nint g(void);\n#endif\n",
        "a.c": '#include "s.h"\n#include "s.h"\nstatic int own;\nint f(void) { return 1; }\n',
        "b.c": '#include "s.h"\nstatic int own;\nint g(void) { return 1; }\n',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    base = Snippet.from_files(tmp_path / "a.c", tmp_path / "b.c")
    change = """
        enum { N = 20 };
        struct s { char a[N]; };
        double half(void) { return 0.5; }
        int f(void) { return sizeof(struct s) + g() + 2 * half(); }
        int g(void) { return N + 2 * half(); }
    """
    assert load(base.variant(change)).f() == 42
    with pytest.raises(KitError, match=r"own is defined in both a\.c and b\.c"):
        base.variant("static int own = 1;")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            "\n\nint f(void) {\n  return nope;\n}",
            r"fix.c:4: error: .*nope.*\n +4 \|   return nope;",
        ),
        ("int f(void) {\n  int a = 1\n  return a;\n}", "fix.c:[23]: error: expected"),
        ("int f(void) {\n  if (1 { return 1; }\n}", "fix.c:2: error: expected"),
        ("\nint f(void) {\n  return 1;\n", "fix.c:2: error: this '{' is never closed"),
        ("int f(void) { return 1; }\n}", "fix.c:2: error: this '}' closes nothing"),
        ("struct s { int a; }\n", "fix.c:1: error: expected ';'"),
        ("int n = 1 // no end", "fix.c:1: error: expected ';'"),
        ("int n;\n/* open", "fix.c:2: error: this comment is never closed"),
        ("#if 1\nint n;", "fix.c:1: error: this #if has no #endif"),
        ("#pragma pack(1)\nint n;", "fix.c:1: error: .*#pragma"),
        ("return 1;", "fix.c:1: error"),
        ("int f(void) {\n  return typo();\n}", "fix.c:2: error: 'typo' is used but never defined"),
        ("// to do", "fix.c defines nothing"),
    ],
)
def test_a_mistake_is_reported_at_the_variants_own_line(change, message):
    base = Snippet("int f(void) { return 1; }\nint g(void) { return f(); }")
    with pytest.raises(KitError, match=message) as caught:
        build(base.variant(change, "fix.c"), compile_flags=())
    assert "snippet.c" not in str(caught.value)


def test_a_local_that_is_named_like_a_later_function_brings_no_prototype():
    base = Snippet("int f(int value) { return value; }\nint value(void) { return 1; }\n")
    changed = base.variant("int f(int n) { int value = n + 1; return value; }")
    assert "value(void)" not in repr(changed.diff())
