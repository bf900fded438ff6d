"""The processes of one run. All descend from the worker, which starts nothing else meanwhile."""

import ctypes
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_PTRACER = 0x59616D61
_prctl = ctypes.PyDLL(None).prctl
_prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)


def adopt_orphans() -> None:
    """A process of the run whose parent ends becomes our child, and so cannot get away."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def allow_tracing_by(worker: int) -> None:
    """Yama lets only ancestors read a process's stacks. This admits the worker's children too."""
    _prctl(_PR_SET_PTRACER, worker, 0, 0, 0)  # fails harmlessly where there is no Yama


def wait(pid: int, timeout: float) -> int | None:
    """The exit status, negative for a signal, or None if the time ran out.

    With a `pid` of -1, waits for every child or the first bad status. SIGCHLD must be blocked.
    """
    deadline = time.monotonic() + timeout
    while True:
        try:
            ended, status = os.waitpid(pid, os.WNOHANG)
        except ChildProcessError:
            return 0
        if status:
            return os.waitstatus_to_exitcode(status)
        if not ended:
            if (left := deadline - time.monotonic()) <= 0:
                return None
            signal.sigtimedwait([signal.SIGCHLD], left)


def children(parent: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it may just have ended
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == parent:
                found.append(int(stat.parent.name))
    return sorted(found)


def descendants(parent: int) -> list[int]:
    """Parents come before their children."""
    return [each for child in children(parent) for each in (child, *descendants(child))]


def has_ended(pid: int) -> bool:
    try:
        stats = [task.read_bytes() for task in Path(f"/proc/{pid}/task").glob("*/stat")]
    except OSError:
        return False
    return all(stat.rpartition(b")")[2].split()[0] == b"Z" for stat in stats)


def end_all() -> None:
    """One generation at a time: only our own unreaped children's ids cannot pass to a stranger."""
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-1, os.WNOHANG)  # raises once none is left
            for child in children(os.getpid()):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
