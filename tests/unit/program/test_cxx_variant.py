import pytest

import kit
from kit.base.errors import KitError
from kit.program.compile.build import build
from kit.program.debuginfo.debug_info import DebugInfo
from kit.program.debuginfo.prototypes import open_library

BASE = kit.Snippet(
    """\
namespace {
const int base = 1'000;

class Counter {
public:
    int next();
    int step() const { return 1; }

private:
    int count_ = 0;
};

int Counter::next() { return count_ += step(); }

template <class T> T twice(T value) { return 2 * value; }

int &shared() {
    static int value = twice(base);
    return value;
}
} // namespace

extern "C" {
int first(void) { return shared(); }
}

extern "C" int second(void) { return Counter().next(); }

int mangled() { return 0; }
""",
    "counter.cpp",
)


def opened(snippet):
    path = build(snippet, compile_flags=())
    return open_library(path, DebugInfo.load(path))


@pytest.mark.parametrize(
    ("variant", "first", "second"),
    [
        ("int &shared() { static int value = 7; return value; }", 7, 1),
        ("namespace { template <class T> T twice(T value) { return value; } }", 1000, 1),
        ("int Counter::next() { return 5; }", 2000, 5),
        (
            "class Counter { public: int next(); int step() { return 3; } int count_ = 1; };",
            2000,
            4,
        ),
        ("template <class T> T one() { return 1; }\nint first(void) { return one<int>(); }", 1, 1),
        ("int second(void) { return first() + 1; }", 2000, 2001),
        ('extern "C" {\nint third() { return 3; }\nint second() { return third(); }\n}', 2000, 3),
        ("namespace a { int b = 4; }\nusing N = int;\nN first(void) { return a::b; }", 4, 1),
        ("#include <climits>\nint &shared() { static int v = CHAR_BIT; return v; }", 8, 1),
    ],
)
def test_a_variant_keeps_namespaces_and_linkage(variant, first, second):
    again = BASE.variant(variant).variant("int mangled() { return 1; }")
    lib = opened(again)
    assert (lib.first(), lib.second()) == (first, second)


def test_shows_a_definition_by_its_cxx_name():
    assert repr(BASE.show("Counter::next")).split()[:3] == ["13", "int", "Counter::next()"]
    assert "private:" in repr(BASE.show("Counter"))
    assert ">class</span>" in BASE.show("Counter")._repr_mimebundle_()["text/html"]


def test_python_is_told_why_it_cannot_call_a_cxx_function():
    with pytest.raises(AttributeError, match=r'not extern "C".*exports: first, second\.'):
        opened(BASE).mangled()


def test_errors_name_the_variants_own_line():
    with pytest.raises(KitError, match=r"C\+\+ does not link.\nfix.cpp:2: .*'gone\(int\)' is used"):
        opened(BASE.variant("int gone(int);\nint first(void) { return gone(1); }", "fix.c"))
