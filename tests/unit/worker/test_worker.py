"""Whatever happens to a search, the kernel lives on and no process stays behind."""

import contextlib
import os
import signal
import time
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

import kit
from kit.worker.worker import run_in_worker

LONG_SEARCH = """
import threading, kit
def scenario():
    log = []
    for number in range(12):
        threading.Thread(target=log.append, args=[number]).start()
kit.explore(scenario, max_executions=10**9)
"""


def living_processes():
    """The parent and the group of each one."""
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent, group = status.read_text().rpartition(")")[2].split()[:3]
            if state != "Z":
                yield int(parent), int(group)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def searching():
    """A kernel in mid-search, with its worker's process group."""
    manager, client = start_new_kernel(cwd=Path(kit.__file__).parents[1])
    client.execute(LONG_SEARCH, allow_stdin=True)
    while "Searching:" not in str(client.get_iopub_msg(timeout=120)["content"].get("data")):
        pass
    (group,) = [group for parent, group in living_processes() if parent == manager.provisioner.pid]
    yield manager, client, group
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("blow", ["interrupt", "kill the worker", "kill the kernel"])
def test_no_process_survives(searching, blow):
    manager, client, group = searching
    if blow == "kill the kernel":
        os.kill(manager.provisioner.pid, signal.SIGKILL)
    else:
        manager.interrupt_kernel() if blow == "interrupt" else os.kill(group, signal.SIGKILL)
        while not (error := client.get_shell_msg(timeout=120)["content"].get("ename")):
            pass
        assert error == ("KeyboardInterrupt" if blow == "interrupt" else "KitError")
        wait_until(
            lambda: client.execute_interactive("1", timeout=120)["content"]["status"] == "ok"
        )
        again = "assert kit.explore(lambda: None).verdict == 'passed'"
        assert client.execute_interactive(again, timeout=120)["content"]["status"] == "ok"
    wait_until(lambda: all(other != group for _, other in living_processes()))


def test_an_error_in_the_worker_reaches_the_caller():
    with pytest.raises(kit.KitError, match="ZeroDivisionError"):
        run_in_worker(divmod, 1, 0)


def test_no_descriptor_stays_open():
    before = sorted(Path("/proc/self/fd").iterdir())
    assert run_in_worker(abs, -2) == 2
    assert sorted(Path("/proc/self/fd").iterdir()) == before
