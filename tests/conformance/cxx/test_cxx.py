import re
import threading
import time

import pytest

import kit
from tests.support.places import PROGRAMS

TWINS = kit.Snippet.from_files(PROGRAMS / "cxx/twins.cpp")


@pytest.mark.parametrize(
    ("name", "verdict", "words"),
    [
        ("string_race", "data-race", " text at twins.cpp:45"),
        ("map_race", "data-race", " table at twins.cpp:50"),
        ("map_iterator_race", "data-race", " table at twins.cpp:56"),
        ("list_race", "data-race", " items at twins.cpp:61"),
        ("hash_table_race", "data-race", " counts at twins.cpp:66"),
        ("stream_race", "crash", "at twins.cpp:71"),
        ("vector_grows", "use-after-free", "reads items[0] after"),
        ("struct_argument", "data-race", "corner"),
        ("struct_result", "data-race", "corner"),
        ("lock_order", "deadlock", "waits for left, which main holds"),
        ("write_under_read_lock", "data-race", " value at"),
        ("ignored_timeout", "data-race", " value at"),
        ("lost_wakeup", "deadlock", "main waits on changed"),
        ("any_condition", "crash", "precondition `!this->empty()`"),
        ("spin", "livelock", "main spins on done"),
        ("relaxed_publication", "data-race", " data at"),
        ("last_owner", "use-after-free", "->id after it was freed"),
        ("static_guard", "deadlock", "waits for the guard of static value"),
        ("once_that_throws", "assertion", 'does not catch std::runtime_error("refused")'),
        ("thread_local_destructor", "assertion", "departures == 1"),
        ("forgotten_join", "assertion", "joinable std::thread"),
        ("exit_with_a_lock", "deadlock", "waits for mutex"),
        ("unkept_promise", "deadlock", "main waits on promise"),
        ("polling", "livelock", "main spins on stop"),
        ("joined_by_the_base_class", "crash", "run calls a pure virtual function"),
        ("task_that_is_dropped", "assertion", "Broken promise"),
        ("async_race", "data-race", " total at"),
    ],
)
def test_finds_the_bug_and_passes_its_fix(name, verdict, words):
    bug = kit.explore(lambda lib: lib[name](False), TWINS)
    assert (bug.verdict, words in bug.summary) == (verdict, True), bug.summary
    assert not re.search("_M_|no name|heap block", repr(bug).partition("Data races")[0])
    fix = kit.explore(lambda lib: lib[name](True), TWINS)
    assert fix.verdict == "passed", fix.summary


def test_threads_are_named_after_their_function_or_else_their_variable():
    trace = kit.explore(lambda lib: lib.named_threads(), TWINS).trace
    names = "main produce consume#1 audit logger pool consume#2 serve timer"
    assert " ".join(trace.threads) == names
    assert next(step for step in trace.steps if step.thread == "timer").stack[0].line == 274


def test_a_future_that_is_made_ready_at_thread_exit_has_no_model():
    result = kit.explore(lambda lib: lib.ready_at_thread_exit(), TWINS)
    assert (result.verdict, "at thread exit" in result.summary) == ("inconclusive", True)


def test_keeps_what_streams_print():
    result = kit.explore(lambda lib: lib.forgotten_join(True), TWINS)
    assert sorted(result.trace.output.splitlines()) == ["hello 42", "main"]


LAZY = kit.Snippet(
    """\
#include <Python.h>
#include <mutex>
extern "C" PyObject *get(PyObject *load) {
    static PyObject *api = PyObject_CallNoArgs(load);
    return Py_NewRef(api);
}
""",
    "lazy.cpp",
)
WITHOUT_THE_GIL = """
PyObject *get(PyObject *load) {
    static std::once_flag flag;
    static PyObject *api;
    Py_BEGIN_ALLOW_THREADS
    std::call_once(flag, [&] {
        auto state = PyGILState_Ensure();
        api = PyObject_CallNoArgs(load);
        PyGILState_Release(state);
    });
    Py_END_ALLOW_THREADS
    return Py_NewRef(api);
}
"""


def two_first_calls(lib):
    def load():
        time.sleep(0.01)
        return 5

    other = threading.Thread(target=lib.get, args=(load,), name="other")
    other.start()
    assert lib.get(load) == 5
    other.join()


def test_the_guard_of_a_static_is_a_lock_against_the_gil():
    bug = kit.explore(two_first_calls, LAZY, hold_gil=True)
    assert bug.verdict == "deadlock"
    assert "the guard of static api" in bug.summary
    assert "the GIL" in bug.summary
    fix = kit.explore(two_first_calls, LAZY.variant(WITHOUT_THE_GIL), hold_gil=True)
    assert fix.verdict == "passed"


def test_an_error_in_a_loop_of_a_c_file_beside_it_speaks_of_the_users_text(tmp_path):
    (tmp_path / "main.cpp").write_text("int main() {}\n")
    (tmp_path / "loop.c").write_text("void spin(int n) {\n    while (n, ) {}\n    for (n) {}\n}\n")
    with pytest.raises(kit.KitError, match=r"loop\.c:2: error") as raised:
        kit.explore(None, kit.Snippet.from_files(tmp_path / "main.cpp", tmp_path / "loop.c"))
    assert "loop.c:3: error" in str(raised.value)
    assert not re.search(r"__kit|macro|loops\.h", str(raised.value))
