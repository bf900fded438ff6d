"""A kernel that stays up all day is no worse for it."""

import gc
import os
import sys
import threading
from pathlib import Path

import pytest

import kit
from tests.unit.worker.test_worker import wait_until

SEARCHES = 1000
VERDICTS = {"return 0;": "passed", "abort();": "assertion", "return *(int *)0;": "crash"}


def search(number):
    body, verdict = list(VERDICTS.items())[number % len(VERDICTS)]
    result = kit.explore(None, kit.Snippet(f"#include <stdlib.h>\nint main(void) {{ {body} }}"))
    assert result.verdict == verdict
    assert result.summary.split()[0] in repr(result)  # showing it must keep nothing either


def children():
    """Those that have ended and were never reaped count too."""
    tasks = Path("/proc/self/task").iterdir()
    return {child for task in tasks for child in (task / "children").read_text().split()}


def marked_processes(mark):
    """An orphan still has the environment that it was started with."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if mark.encode() in (process / "environ").read_bytes():
                yield process.name
        except OSError:
            continue


def held():
    sys._clear_type_cache()  # it keeps thousands of looked-up names alive
    gc.collect()
    descriptors = sorted(Path("/proc/self/fd").iterdir())
    return descriptors, children(), threading.active_count()


@pytest.mark.slow
def test_a_thousand_searches_leave_nothing_behind(monkeypatch):
    mark = f"started-by-{os.getpid()}"
    monkeypatch.setenv("LEAK_TEST", mark)
    for number in range(len(VERDICTS)):
        search(number)
    before, blocks_before = held(), sys.getallocatedblocks()
    for number in range(SEARCHES):
        search(number)
    assert held() == before
    assert sys.getallocatedblocks() - blocks_before < SEARCHES  # not even one object each
    wait_until(lambda: set(marked_processes(mark)) <= children())  # the nursery stays
