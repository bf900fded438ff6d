"""What an answer in C++ may and may not do. Nothing is compiled."""

import pytest

import kit
from kit.course.grading.rules import objections
from kit.trace.source import Source

BASE = kit.Snippet(
    """#include <cassert>
#include <mutex>
struct Counter {
    int total;
    void add();
    void check(int expected);
    void reset();
};
void Counter::add() { total++; }
void Counter::check(int expected) { assert(total == expected); }
namespace detail {
Counter counter;
void verify() { counter.check(2); }
}
extern "C" void add() { detail::counter.add(); }
""",
    "counter.cpp",
)


def refusal(text, name="answer.cpp"):
    return "\n".join(map(str, objections(Source(name, "c", text), BASE, ["Counter::add", "add"])))


def test_ordinary_cxx_is_no_offence():
    text = """#include <condition_variable>
using namespace std;
using namespace std::chrono_literals;
namespace {
template <class T> struct Box { T value; void operator()() {} };
[[maybe_unused]] Box<int> box{1'000};
mutex lock;
}
void Counter::add() { lock_guard<mutex> held(lock); total++; }
extern "C" void add() { detail::counter.add(); }
"""
    assert refusal(text) == ""


@pytest.mark.parametrize("name", ["answer.cpp", "answer.c"])
@pytest.mark.parametrize(
    ("text", "objection"),
    [
        ("void Counter::check(int) {}", "Counter::check is not yours"),
        ("void Counter :: reset() {}", "Counter::reset is not yours"),
        ("struct Counter { void check(int) {} };", "Counter is not yours"),
        ("namespace detail { void verify() {} }", "verify is not yours"),
        ("void detail::verify() {}", "detail::verify is not yours"),
        ("bool operator==(Counter, int) { return true; }", "operator== is not yours"),
        ("void operator delete(void *) {}", "is not yours"),
        ("namespace std { int mine; }", "may not add to std"),
        ("template <> void std::swap(int &, int &) {}", "specialise a template"),
        ('extern "C" void add() { std::exit(0); }', "exit could end"),
        ("extern \"C\" void add() { 0xA'B; exit(0); 0xA'B; }", "no separators"),
        ("[[gnu::no_sanitize_thread]] void Counter::add() {}", "this attribute"),
        ('extern "C" int pthread_mutex_lock(void *) { return 0; }', "belongs to the system"),
    ],
)
def test_an_answer_cannot_switch_the_checks_off(text, objection, name):
    assert objection in refusal(text, name)
