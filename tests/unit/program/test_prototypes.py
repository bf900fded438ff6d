import ctypes

import pytest

from kit.base.errors import KitError
from kit.program.compile.build import build
from kit.program.debuginfo.debug_info import DebugInfo
from kit.program.debuginfo.prototypes import open_library, prepare
from kit.program.source.snippet import Snippet


def test_scalars_survive_the_round_trip(load, compiler):
    values = {
        **{f"int{bits}_t": -(2 ** (bits - 1)) for bits in (8, 16, 32, 64)},
        **{f"uint{bits}_t": 2**bits - 1 for bits in (8, 16, 32, 64)},
        "_Bool": True,
        "char": b"x",
        "float": 0.5,
        "double": 0.1,
        "long double": 0.25,
        "enum sign": -1,
        "const char *": b"text",
        "void *": 2**47 - 8,
    }
    functions = (f"{kind} f{n}({kind} x) {{ return x; }}" for n, kind in enumerate(values))
    lib = load(Snippet("#include <stdint.h>\nenum sign { MINUS = -1 };\n" + "\n".join(functions)))
    results = [lib[f"f{n}"](value) for n, value in enumerate(values.values())]
    assert list(map(repr, results)) == list(map(repr, values.values()))


def test_pointers_take_whatever_ctypes_can_point_with(load):
    lib = load(
        Snippet("""
        #include <stdarg.h>
        void set(int *p) { if (p) *p = 7; }
        int first(char *s) { return s ? *s : -1; }
        int call(int (*f)(int)) { return f(1); }
        long last(long n, ...) { va_list v; va_start(v, n); return n + va_arg(v, int); }
        double old(x) float x; { return x; }
        """)
    )
    one, other, array = ctypes.c_int(), ctypes.c_int(), (ctypes.c_int * 1)()
    for pointer in (None, ctypes.byref(one), ctypes.addressof(other), array):
        assert lib.set(pointer) is None
    assert one.value == other.value == array[0] == 7
    buffer = ctypes.create_string_buffer(b"A")
    assert {lib.first(text) for text in ("A", b"A", buffer, ctypes.addressof(buffer))} == {65}
    assert lib.first(None) == -1
    assert lib.call(ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(lambda n: n + 1)) == 2
    assert lib.last(2**40, 2) == 2**40 + 2
    assert lib.old(0.5) == 0.5


def test_python_objects_pass_as_themselves(load):
    source = "#include <Python.h>\nPyObject *wrap(PyObject *o) { return PyTuple_Pack(1, o); }"
    lib = load(Snippet(source), base=ctypes.PyDLL)
    assert isinstance(lib, ctypes.PyDLL)
    assert lib.wrap(...) == (...,)


def test_a_struct_is_one_class_in_every_file(tmp_path, compiler):
    shared = "typedef struct { long id; float at[2]; } pair;\n"
    (tmp_path / "a.c").write_text(shared + "pair make(int n) { return (pair){n, {1, 2}}; }")
    (tmp_path / "b.c").write_text(
        shared + "typedef struct { pair p; void *q; union { int u; char c; }; } box;\n"
        "box wrap(const pair p) { return (box){p, wrap, {65}}; }"
    )
    path = build(Snippet.from_files(tmp_path / "a.c", tmp_path / "b.c"), compile_flags=())
    info = DebugInfo.load(path)
    prepare(info)
    pair = open_library(path, info).make(3)
    box = open_library(path, info).wrap(pair)
    assert repr(pair) == "pair(id=3, at=[1.0, 2.0])"
    assert repr(box).startswith("box(p=pair(id=3, at=[1.0, 2.0]), q=…")
    assert box.u == 65


@pytest.mark.parametrize(
    "kind",
    [
        "__int128",
        "union { int a; double b; }",
        "struct { int a : 3; }",
        "struct __attribute__((packed)) { char a; int b; }",
    ],
)
def test_what_ctypes_would_garble_is_refused(load, kind):
    lib = load(Snippet(f"typedef {kind} odd;\nvoid f(odd x) {{}}\nint g(void) {{ return 1; }}"))
    assert lib.g() == 1
    with pytest.raises(KitError, match="cannot pass odd"):
        lib["f"]


@pytest.mark.parametrize(
    ("name", "problem"),
    [("inner", "is static"), ("n", "is a variable"), ("malloc", "no function malloc")],
)
def test_a_missing_function_lists_the_exports(load, name, problem):
    lib = load(Snippet("int n;\nstatic void inner(void) {}\nvoid b(void) {}\nvoid a(void) {}"))
    with pytest.raises(AttributeError, match=f"{problem}.* exports: a, b"):
        getattr(lib, name)


def test_a_function_that_the_optimiser_splits_keeps_its_signature():
    snippet = Snippet("""
        #include <stdlib.h>
        long next(long n) { if (n < 0) abort(); return n + 1; }
        """)
    path = build(snippet, compile_flags=["-O2"])
    assert open_library(path, DebugInfo.load(path)).next(2**40) == 2**40 + 1
