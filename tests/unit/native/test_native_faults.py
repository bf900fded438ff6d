"""Runs with no scheduler that misbehave grossly, or whose kernel is struck."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

import kit
from kit.native import processes
from tests.unit.worker.test_faults import HEADERS, flood, recurse
from tests.unit.worker.test_worker import living_processes, wait_until

PATIENCE = 30  # so that a limit ends each runaway, and not the timeout


def in_c(body, helpers=""):
    source = f"#include <pthread.h>\n{HEADERS}{helpers}\nvoid run(void) {{ {body} }}"
    return (lambda lib: lib.run()), kit.Snippet(source)


def in_python(function):
    return (lambda lib: function()), kit.Snippet("int unused;")


def hoard():
    kept = [b"x" * 50_000_000 for _ in range(40)]
    signal.pause()
    return kept


def fork_200_children():
    for _ in range(200):
        if not os.fork():
            os._exit(0)


DIVE = "void *dive(void *p) { volatile char c = 0; dive((void *)&c); return c ? p : 0; }"
IN_A_THREAD = "pthread_t t; pthread_create(&t, 0, dive, 0); pthread_join(t, 0);"
# Those that take memory or processes stop by themselves, in case the limit does not work.
RUNAWAYS = {
    "allocates": (
        in_c(
            "for (int i = 0; i < 2000; i++) kept = memset(malloc(1 << 20), 1, 1 << 20); pause();",
            "void *volatile kept;",
        ),
        "limit of 1 GB",
    ),
    "allocates in Python": (in_python(hoard), "limit of 1 GB"),
    "recurses": (in_c("dive(0);", DIVE), "overflowed its stack"),
    "recurses in a thread": (in_c(IN_A_THREAD, DIVE), "overflowed its stack"),
    "recurses in Python": (in_python(recurse), "RecursionError"),
    "forks sleepers": (
        in_c("for (int i = 0; i < 200; i++) if (!fork()) { pause(); _exit(0); }"),
        "limit of 100 times",
    ),
    "forks in Python": (in_python(fork_200_children), "limit of 100 times"),
    "starts threads": (
        in_c(
            "pthread_t t; for (int i = 0; i < 1100; i++) pthread_create(&t, 0, nap, 0); pause();",
            "void *nap(void *p) { pause(); return p; }",
        ),
        "limit of 1,000",
    ),
    "floods": (in_c('for (long i = 0;; i++) printf("%99ld\\n", i);'), "limit of 10 MB"),
    "floods errors": (in_c('for (;;) fprintf(stderr, "%999d", 1);'), "limit of 10 MB"),
    "floods in Python": (in_python(flood), "limit of 10 MB"),
}


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_fails_with_its_cause(name, capfd):
    program, cause = RUNAWAYS[name]
    result = kit.run_native(*program, runs=2, timeout=PATIENCE)
    ((message, count),) = result.failures
    assert cause in message
    assert count == result.runs == (1 if "limit" in cause else 2)
    assert ("Stopped at that limit" in repr(result)) == ("limit" in cause)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["allocates", "recurses", "forks sleepers", "floods"])
def test_a_runaway_is_not_measured(name):
    (workload, snippet), cause = RUNAWAYS[name]
    with pytest.raises(kit.KitError, match=f"failed on wild: .*{cause}"):
        kit.measure(workload, {"wild": snippet}, timeout=PATIENCE)


def test_another_bad_access_is_not_blamed_on_the_stack():
    result = kit.run_native(*in_c("*(volatile int *)0 = 1;"), runs=1)
    assert result.failures == (("The program was killed by signal 11 (Segmentation fault)", 1),)


def test_memory_that_forks_share_counts_once():
    def scenario():
        shared = b"x" * 100_000_000
        for _ in range(15):
            if not os.fork():
                break
        threading.Event().wait(0.3)
        return len(shared)

    assert kit.run_native(scenario, runs=1, timeout=PATIENCE).clean == 1


def test_waiting_for_a_processor_is_no_hang():
    processor, timeout = {min(os.sched_getaffinity(0))}, 0.6

    def scenario():
        os.sched_setaffinity(0, processor)
        start = time.monotonic()
        while time.monotonic() < start + 1.5 * timeout and time.process_time() < timeout:
            pass

    spin = [sys.executable, "-c", "import signal; signal.alarm(60)\nwhile True: pass"]
    rivals = [subprocess.Popen(spin, start_new_session=True) for _ in range(2)]
    try:
        for rival in rivals:
            os.sched_setaffinity(rival.pid, processor)
        assert kit.run_native(scenario, runs=1, timeout=timeout).clean == 1
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


@pytest.mark.parametrize("is_listed", {False, processes._LISTS_CHILDREN})
def test_children_are_found_with_or_without_the_systems_list(monkeypatch, is_listed):
    monkeypatch.setattr(processes, "_LISTS_CHILDREN", is_listed)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        assert child.pid in processes.children(os.getpid())
        assert processes.children(child.pid) == []


STUCK = """
import os, pathlib, signal, kit
def stuck(lib):
    if not os.fork():
        pathlib.Path({folder!r}, str(os.getpgrp())).touch()
    signal.pause()
snippet = kit.Snippet("int unused;")
"""
CALLS = {
    "run_native": "kit.run_native(stuck, snippet, timeout=600)",
    "measure": "kit.measure(stuck, {'only': snippet}, timeout=600)",
}


@pytest.fixture
def kernel():
    manager, client = start_new_kernel(cwd=Path(kit.__file__).parents[1])
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    ("call", "blow"),
    [
        ("run_native", "interrupt"),
        ("measure", "interrupt"),
        ("run_native", "kill"),
        ("measure", "restart"),
    ],
)
def test_no_process_survives_and_the_next_cell_works(kernel, tmp_path, call, blow):
    manager, client = kernel
    client.execute(STUCK.format(folder=str(tmp_path)) + CALLS[call], stop_on_error=False)
    wait_until(lambda: any(tmp_path.iterdir()))
    (group,) = [int(path.name) for path in tmp_path.iterdir()]

    def survivors():
        return sum(other == group for _, _, other in living_processes())

    assert survivors() == 3  # the worker, the run and its child
    if blow == "interrupt":
        manager.interrupt_kernel()
        while not (error := client.get_shell_msg(timeout=120)["content"].get("ename")):
            pass
        assert error == "KeyboardInterrupt"
    else:
        if blow == "kill":
            os.kill(manager.provisioner.pid, signal.SIGKILL)
            wait_until(lambda: not survivors())
        manager.restart_kernel(now=blow == "kill")
        client.wait_for_ready(timeout=120)
    wait_until(lambda: not survivors())
    again = "import kit; assert kit.run_native(lambda: None, runs=1).clean == 1"
    assert client.execute_interactive(again, timeout=120)["content"]["status"] == "ok"
