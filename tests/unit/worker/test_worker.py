"""Whatever happens to a search, the kernel lives on and no process stays behind."""

import contextlib
import os
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

import kit
from kit.api.explore import subject_of
from kit.engine.c.build import build_runtime
from kit.engine.search import tasks
from kit.program.compile.cache import cache_folder
from kit.worker.nursery import nursery_for
from kit.worker.worker import run_in_worker, run_on_all_cores

LONG_SEARCH = """
import threading, kit
def scenario():
    log = []
    for number in range(12):
        threading.Thread(target=log.append, args=[number]).start()
kit.explore(scenario, max_executions=10**9)
"""


def living_processes():
    """The id, the parent and the group of each one."""
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent, group = status.read_text().rpartition(")")[2].split()[:3]
            if state != "Z":
                yield int(status.parent.name), int(parent), int(group)


def children_of(process):
    return [child for child, parent, _ in living_processes() if parent == process]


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
    (nursery,) = children_of(manager.provisioner.pid)
    (group,) = children_of(nursery)
    yield manager, client, group
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    "blow", ["interrupt", "kill the worker", "kill the fork server", "kill the kernel"]
)
def test_no_process_survives(searching, blow):
    manager, client, group = searching
    if blow == "kill the kernel":
        os.kill(manager.provisioner.pid, signal.SIGKILL)
    else:
        victim = group if blow == "kill the worker" else children_of(group)[0]
        manager.interrupt_kernel() if blow == "interrupt" else os.kill(victim, signal.SIGKILL)
        while not (error := client.get_shell_msg(timeout=120)["content"].get("ename")):
            pass
        assert error == ("KeyboardInterrupt" if blow == "interrupt" else "KitError")
        wait_until(
            lambda: client.execute_interactive("1", timeout=120)["content"]["status"] == "ok"
        )
        again = "assert kit.explore(lambda: None).verdict == 'passed'"
        assert client.execute_interactive(again, timeout=120)["content"]["status"] == "ok"
    wait_until(lambda: all(other != group for _, _, other in living_processes()))


def test_an_error_in_the_worker_reaches_the_caller():
    with pytest.raises(kit.KitError, match="ZeroDivisionError"):
        run_in_worker(divmod, 1, 0)


def test_no_descriptor_stays_open():
    before = sorted(Path("/proc/self/fd").iterdir())
    assert run_in_worker(abs, -2) == 2
    assert sorted(Path("/proc/self/fd").iterdir()) == before


def test_workers_come_from_one_nursery_and_share_nothing():
    def visit():
        import colorsys

        colorsys.visits = getattr(colorsys, "visits", 0) + 1
        return os.getppid(), colorsys.visits

    first, second = (run_in_worker(visit, preload="colorsys") for _ in range(2))
    assert first == second == (nursery_for("colorsys")._process.pid, 1)


def test_a_worker_has_the_callers_surroundings_as_they_are_now(tmp_path, monkeypatch):
    def look():
        return os.environ.get("KIT_COLOUR"), Path.cwd()

    assert run_in_worker(look, preload="colorsys") == (None, Path.cwd())
    monkeypatch.setenv("KIT_COLOUR", "red")
    assert run_in_worker(look, preload="colorsys") == ("red", Path.cwd())
    monkeypatch.chdir(tmp_path)
    assert run_in_worker(look, preload="colorsys") == ("red", tmp_path)


@pytest.mark.parametrize("preload", sorted(set(kit._NURSERIES.values())))
def test_no_worker_has_openssl_to_slow_its_forks(preload):
    maps = run_in_worker(lambda: Path("/proc/self/maps").read_text(), preload=preload)
    assert "libcrypto" not in maps


def test_pytest_is_ready_for_a_tests_module_but_leaves_it_no_library():
    def modules(preload):
        return set(run_in_worker(lambda: list(sys.modules), preload=preload))

    preload = tasks.preload_for(subject_of(living_processes, None, False))
    added = modules(preload) - modules(tasks.PRELOAD)
    assert "pytest" in added
    assert not {name.partition(".")[0] for name in added} & sys.stdlib_module_names


def test_a_nursery_that_was_killed_is_replaced():
    nursery = run_in_worker(os.getppid, preload="colorsys")
    os.kill(nursery, signal.SIGKILL)
    wait_until(lambda: nursery not in children_of(os.getpid()))
    assert run_in_worker(os.getppid, preload="colorsys") != nursery


def test_a_nursery_that_cannot_start_says_why():
    with pytest.raises(kit.KitError, match="No module named 'absent'"):
        run_in_worker(abs, -2, preload="absent")


def test_a_fork_of_the_caller_has_workers_of_its_own():
    nursery = run_in_worker(os.getppid, preload="colorsys")
    if not (child := os.fork()):
        os._exit(run_in_worker(os.getppid, preload="colorsys") == nursery)
    assert os.waitpid(child, 0)[1] == 0
    assert run_in_worker(os.getppid, preload="colorsys") == nursery


def test_the_cache_may_be_emptied_between_searches(tmp_path, monkeypatch):
    assert kit.explore(lambda: None).verdict == "passed"
    shutil.copytree(cache_folder(), tmp_path / cache_folder().name, ignore=all_but_the_scheduler)
    monkeypatch.setenv("KIT_CACHE", str(tmp_path))
    assert kit.explore(lambda: None).verdict == "passed"
    shutil.rmtree(cache_folder())
    assert kit.explore(lambda: None).verdict == "passed"


def all_but_the_scheduler(folder, names):
    return set(names) - {build_runtime().path.parent.name} if Path(folder) == cache_folder() else ()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")
def test_jobs_run_side_by_side_and_answer_in_order(tmp_path):
    def job(number):
        if number == 0:
            wait_until((tmp_path / "2").exists)
        (tmp_path / str(number)).touch()
        return 10 // (2 - number)

    jobs = [(0,), (1,), (2,)]
    answers = run_on_all_cores(job, jobs, preload="colorsys", on_progress=print)
    assert [next(answers), next(answers)] == [5, 10]
    with pytest.raises(kit.KitError, match="ZeroDivisionError"):
        next(answers)


def test_closing_the_answers_ends_the_jobs_that_still_run():
    answers = run_on_all_cores(time.sleep, [(0,), (600,)], preload="colorsys", on_progress=print)
    next(answers)
    answers.close()
    wait_until(lambda: not children_of(nursery_for("colorsys")._process.pid))
