import ctypes
import os
import platform
import re
import signal
import struct

from kit import process
from kit.api.run_native import run_native
from kit.program.source.snippet import Snippet
from kit.worker.worker import run_in_worker

LIBRARY = Snippet(
    """#include <Python.h>
#include <pthread.h>
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
void lock(void) {
    pthread_mutex_lock(&mutex); // <b>
}
void call_locked(void (*callback)(void)) {
    lock();
    callback();
}
static void *want_gil(void *unused) {
    PyGILState_Ensure();
    return unused;
}
void join_two(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, want_gil, NULL);
    pthread_join(threads[0], NULL);
}
void fork_and_lock(void) {
    if (!fork()) lock();
}
""",
    "library.c",
)


def hang(scenario, snippet=LIBRARY, **options):
    result = run_native(scenario, snippet, runs=1, timeout=0.3, **options)
    assert result.hung == 1
    assert not re.search(r"0x[0-9a-f]|/\w+/", repr(result) + result._all_frames)
    return result


def own_frames(stacks):
    """Each heading, and the function and source text of each frame that has source text."""
    rows = (re.split(r"\s{2,}", row.strip(), maxsplit=3) for row in stacks.splitlines())
    return [row[0] if len(row) == 1 else (row[1], row[3]) for row in rows if len(row) in (1, 4)]


def reenter(lib):
    def callback():
        lib.lock()

    lib.call_locked(ctypes.CFUNCTYPE(None)(callback))


def fork_while_locked(lib):
    lib.lock()
    process.fork(lib.lock)


LOCK = ("lock", "pthread_mutex_lock(&mutex); // <b>")
REENTER = ("reenter", "lib.call_locked(ctypes.CFUNCTYPE(None)(callback))")
FORK = ("fork_while_locked", "process.fork(lib.lock)")


def test_python_and_c_are_merged_in_call_order():
    result = hang(reenter)
    assert own_frames(result.stacks) == [
        "main:",
        LOCK,
        ("callback", "lib.lock()"),
        ("call_locked", "callback();"),
        REENTER,
    ]
    assert "library.c:5" in result.stacks
    assert len(result.stacks.splitlines()) <= 8
    assert "ffi_call" in result._repr_html_()
    assert "// <b>" not in result._repr_html_()


def test_a_variants_frames_name_its_own_lines():
    spinning = LIBRARY.variant("void lock(void) {\n    for (;;);\n}", "my fix.c")
    assert re.search(r"lock +my fix\.c:2 +for \(;;\);", hang(reenter, spinning).stacks)


def test_a_macro_of_pythons_does_not_hide_the_line_that_used_it():
    class Stuck:
        def __del__(self):
            signal.pause()

    dropping = LIBRARY.variant(
        "void drop(PyObject *make) { Py_DECREF(PyObject_CallNoArgs(make)); }"
    )
    stacks = hang(lambda lib: lib.drop(Stuck), dropping, hold_gil=True).stacks
    assert re.search(r"__del__ .*\n(.*\n)*.* drop +variant\.c:1 ", stacks)


def test_c_threads_and_the_gil_are_shown():
    stacks = hang(lambda lib: lib.join_two(), hold_gil=True).stacks
    main, others = stacks.split("C thread 1, C thread 2 (all alike):\n")
    assert own_frames(main)[:2] == [
        "main [holds the GIL]:",
        ("join_two", "pthread_join(threads[0], NULL);"),
    ]
    assert own_frames(others) == [("want_gil", "PyGILState_Ensure();")]


def test_a_hung_forked_child_is_shown():
    assert own_frames(hang(fork_while_locked).stacks) == [
        "main:",
        FORK,
        "main in the forked child:",
        LOCK,
        FORK,
    ]


def test_a_child_that_hangs_after_its_parent_has_ended_is_a_hang():
    def scenario(lib):
        lib.lock()
        lib.fork_and_lock()

    frames = own_frames(hang(scenario).stacks)
    assert frames[0].startswith("main in the forked child")
    assert frames[-1] == ("scenario", "lib.fork_and_lock()")


def test_without_pystack_pythons_frames_remain(tmp_path, monkeypatch):
    (tmp_path / "pystack.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(tmp_path)
    result = hang(fork_while_locked)
    assert own_frames(result.stacks) == ["main:", FORK, "main in the forked child:", FORK]
    assert repr(result).endswith("because pystack is not installed.")


def test_where_ptrace_is_denied_pythons_frames_remain():
    ptrace = {"x86_64": 101, "aarch64": 117}[platform.machine()]

    def as_in_a_strict_container():
        load_call, jump_if_equal, give, eperm, allow = 0x20, 0x15, 0x06, 0x50001, 0x7FFF0000
        rules = [(load_call, 0, 0, 0), (jump_if_equal, 0, 1, ptrace)]
        rules += [(give, 0, 0, eperm), (give, 0, 0, allow)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
        seccomp_filter = struct.pack("HP", len(rules), ctypes.addressof(code))
        no_new_privileges, set_seccomp, prctl = 38, 22, ctypes.CDLL(None).prctl
        assert prctl(no_new_privileges, 1, 0, 0, 0) == prctl(set_seccomp, 2, seccomp_filter) == 0
        return run_native(reenter, LIBRARY, runs=1, timeout=0.3)

    result = run_in_worker(as_in_a_strict_container)
    assert own_frames(result.stacks) == ["main:", ("callback", "lib.lock()"), REENTER]
    assert repr(result).endswith("(ptrace is denied).")


def test_a_child_that_is_another_program_is_no_obstacle():
    def scenario(lib):
        os.spawnvp(os.P_WAIT, "sleep", ["sleep", "1000"])

    result = hang(scenario)
    assert "in the forked child" in result.stacks
    assert "Only Python" not in repr(result)
