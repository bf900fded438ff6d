import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kit import process
from kit.api.run_native import run_native
from kit.base.errors import KitError
from kit.program.source.snippet import Snippet

LIBRARY = Snippet(
    """#include <assert.h>
#include <pthread.h>
static int calls;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
int count(void) { return ++calls; }
void positive(int n) { assert(n > 0); }
void crash(void) { *(volatile int *)0 = 1; }
void lock(void) { pthread_mutex_lock(&mutex); }
""",
    "library.c",
)


def only_failure(scenario, snippet=None):
    result = run_native(scenario, snippet, runs=3)
    ((message, count),) = result.failures
    assert (count, result.clean, result.hung) == (3, 0, 0)
    return message


def test_every_run_starts_afresh_and_is_never_called_a_pass():
    seen = []

    def scenario(lib):
        seen.append(lib.count())
        assert seen == [1]

    result = run_native(scenario, LIBRARY, runs=5)
    assert result.summary == "Of 5 runs with no scheduler, 5 ended cleanly, 0 failed and 0 hung."
    assert "pass" not in (repr(result) + result._repr_html_()).lower()


def test_c_failures_are_named():
    assert only_failure(lambda lib: lib.positive(0), LIBRARY) == (
        "assert(n > 0) failed in positive at library.c:6"
    )
    assert "Segmentation fault" in only_failure(lambda lib: lib.crash(), LIBRARY)


def test_an_exception_counts_even_if_it_leaves_others_waiting():
    def broken():
        raise ValueError("<b>no</b>")

    def scenario():
        threading.Thread(target=broken, name="helper").start()
        queue.Queue().get()

    result = run_native(scenario, runs=1)
    line = broken.__code__.co_firstlineno + 1
    message = f"Thread helper in broken, line {line}, raised ValueError: <b>no</b>"
    assert result.failures == ((message, 1),)
    assert "<b>no" not in result._repr_html_()


def test_a_thread_that_outlives_the_scenario_is_waited_for():
    def late():
        threading.main_thread().join()
        raise KeyError("late")

    assert "KeyError" in only_failure(lambda: threading.Thread(target=late).start())


def test_an_exception_in_a_finalizer_counts():
    class Broken:
        def __del__(self):
            raise OSError("in a finalizer")

    assert "in a finalizer" in only_failure(lambda: Broken() and None)


@pytest.mark.parametrize("leave", [sys.exit, os._exit])
def test_only_a_nonzero_exit_is_a_failure(leave):
    assert only_failure(lambda: leave(3)) == "The program exited with status 3"
    assert run_native(lambda: leave(0), runs=1).clean == 1


def test_idle_pools_and_daemons_are_no_hang():
    kept = []

    def scenario():
        kept.append(ThreadPoolExecutor())
        kept[0].submit(print, "chatter").result()
        threading.Thread(target=threading.Event().wait, daemon=True).start()

    assert run_native(scenario, runs=2).clean == 2


def test_a_daemon_process_is_no_hang():
    def scenario():
        multiprocessing.get_context("fork").Process(target=signal.pause, daemon=True).start()

    assert run_native(scenario, runs=1).clean == 1


def test_a_hang_shows_each_threads_stack_and_ends_the_experiment_early():
    def relock(lib):
        lib.lock()
        lib.lock()  # the second time

    def scenario(lib):
        worker = threading.Thread(target=relock, args=(lib,), name="wörker")
        worker.start()
        worker.join()

    result = run_native(scenario, LIBRARY, runs=50, timeout=0.3)
    assert (result.hung, result.runs) == (3, 3)
    main, worker = result.stacks.split("wörker:\n")
    assert main.startswith("main:\n")
    assert main.endswith("worker.join()\n")
    line = relock.__code__.co_firstlineno + 2
    assert worker.endswith(f"test_native.py:{line}  lib.lock()  # the second time")
    assert "short of 50" in repr(result)


def test_a_run_shows_nothing_of_those_before_it(tmp_path):
    def scenario(lib):
        number = len(list(tmp_path.iterdir()))
        (tmp_path / str(number)).touch()
        [lambda: lib.positive(0), os.abort, lambda: 1 / 0, int, signal.pause][number]()

    result = run_native(scenario, LIBRARY, runs=5, timeout=0.3)
    assert (result.clean, len(result.failures), result.hung) == (1, 3, 1)
    assert result.stacks.startswith("main:\n")


@pytest.mark.parametrize(
    ("source", "counts"),
    [
        ("int main(void) { return 0; }", (1, 0, 0)),
        ("int main(int argc, char **argv) { return argc + !argv[argc]; }", (0, 1, 0)),
        ("__attribute__((destructor)) void end(void) { for (;;); } int main() {}", (0, 0, 1)),
    ],
)
def test_a_c_program_runs_to_its_very_end(source, counts):
    result = run_native(None, Snippet(source), runs=1, timeout=0.3)
    assert (result.clean, result.failed, result.hung) == counts


@pytest.mark.parametrize("in_child", [os.getpid, os.setsid])
def test_no_process_is_left_behind(tmp_path, in_child):
    def scenario():
        if not os.fork():
            in_child()
        (tmp_path / str(os.getpid())).touch()
        signal.pause()

    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except (FileNotFoundError, ProcessLookupError):
            return False

    assert run_native(scenario, runs=1, timeout=0.3).hung == 1
    pids = [path.name for path in tmp_path.iterdir()]
    assert len(pids) == 2
    deadline = time.monotonic() + 10  # a killed process takes a moment to go
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline


@pytest.mark.parametrize("hold_gil", [False, True])
def test_c_keeps_the_gil_only_if_asked(hold_gil):
    probe = Snippet("#include <Python.h>\nint main(void) { return PyGILState_Check(); }")
    for scenario in (None, lambda lib: sys.exit(lib.main())):
        assert run_native(scenario, probe, runs=1, hold_gil=hold_gil).failed == hold_gil


@pytest.mark.parametrize(
    "event", [lambda lib: process.unload(lib, loader="glibc"), lambda lib: process.exit()]
)
def test_process_events_are_real(event):
    def scenario(lib):
        event(lib)
        os._exit(0)

    ending = LIBRARY.variant("__attribute__((destructor)) void end(void) { assert(calls); }")
    assert only_failure(scenario, ending).startswith("assert(calls) failed in end")


@pytest.mark.parametrize(
    "call", [lambda f: f(), lambda f: threading.Thread(target=f).start(), process.fork]
)
def test_a_kit_error_in_the_run_is_raised_and_not_counted(call):
    with pytest.raises(KitError, match="needs the scheduler"):
        run_native(lambda: call(lambda: process.exit(kill_threads=True)))


def test_a_forked_childs_failure_counts_though_nobody_waits_for_it():
    assert "Segmentation" in only_failure(lambda lib: os.fork() or lib.crash(), LIBRARY)
    assert "ZeroDivision" in only_failure(lambda: os.fork() or 1 / 0)


async def coroutine():
    pass


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((None,), {}, "must be a function"),
        ((coroutine,), {}, "plain function"),
        ((lambda: None, LIBRARY), {}, "one argument"),
        ((lambda lib: None,), {}, "no argument"),
        ((lambda lib: None, "int x;"), {}, "must be a Snippet"),
        ((None, LIBRARY), {}, "must have a main"),
        ((print,), {"hold_gil": "no"}, "hold_gil must"),
        ((print,), {"runs": 0}, "runs must"),
        ((print,), {"timeout": float("nan")}, "timeout must"),
    ],
)
def test_bad_input_is_refused(arguments, options, cause):
    with pytest.raises(KitError, match=cause):
        run_native(*arguments, **options)
