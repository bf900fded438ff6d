"""The processes of one run. All descend from the worker, which starts nothing else meanwhile."""

import ctypes
import os
import re
import signal
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_PTRACER = 0x59616D61
_prctl = ctypes.PyDLL(None).prctl
_prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)
_LISTS_CHILDREN = Path("/proc/thread-self/children").exists()  # an option of Linux's build
_STATE, _PARENT, _TIMES, _THREADS, _PAGES = 0, 1, slice(11, 15), 17, 21  # in `stat`, after the name


@dataclass(frozen=True)
class Usage:
    can_run: bool  # some thread is running, or waits only for a processor or the disk
    cpu_seconds: float
    threads: int
    resident_bytes: int


def adopt_orphans() -> None:
    """A process of the run whose parent ends becomes our child, and so cannot get away."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def allow_tracing_by(worker: int) -> None:
    """Yama lets only ancestors read a process's stacks. This admits the worker's children too."""
    _prctl(_PR_SET_PTRACER, worker, 0, 0, 0)  # fails harmlessly where there is no Yama


def log_file() -> IO[bytes]:
    """All of the run's processes share its offset, and so append to it."""
    return tempfile.TemporaryFile(buffering=0)


def clear_log(log: IO[bytes]) -> None:
    if log.seek(0, os.SEEK_END):
        log.truncate(0)
        log.seek(0)  # or the next write would leave a hole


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
    if not _LISTS_CHILDREN:
        stats = ((int(path.name), _stat(path)) for path in Path("/proc").glob("[0-9]*"))
        return sorted(pid for pid, stat in stats if stat and int(stat[_PARENT]) == parent)
    return sorted(int(pid) for task in _tasks(parent) for pid in _read(task / "children").split())


def descendants(parent: int) -> list[int]:
    """Parents come before their children."""
    return [each for child in children(parent) for each in (child, *descendants(child))]


def has_ended(pid: int) -> bool:
    return _states(pid) <= {b"Z"}


def usage(pids: list[int]) -> Usage:
    stats = [stat for pid in pids if (stat := _stat(Path(f"/proc/{pid}")))]
    return Usage(
        can_run=any(_states(pid) & {b"R", b"D"} for pid in pids),
        cpu_seconds=sum(int(n) for stat in stats for n in stat[_TIMES]) / os.sysconf("SC_CLK_TCK"),
        threads=sum(int(stat[_THREADS]) for stat in stats),
        resident_bytes=sum(int(stat[_PAGES]) for stat in stats) * os.sysconf("SC_PAGE_SIZE"),
    )


def share_of_memory(pid: int) -> int:
    """PSS, in bytes: each resident page is divided among the processes that have it."""
    found = re.search(rb"^Pss: +(\d+)", _read(Path(f"/proc/{pid}/smaps_rollup")), re.MULTILINE)
    return int(found[1]) << 10 if found else 0


def end_all() -> None:
    """One generation at a time: only our own unreaped children's ids cannot pass to a stranger."""
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-1, os.WNOHANG)  # raises once none is left
            for child in children(os.getpid()):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _states(pid: int) -> set[bytes]:
    return {stat[_STATE] for stat in map(_stat, _tasks(pid)) if stat}


def _tasks(pid: int) -> list[Path]:
    with suppress(OSError):  # it may just have ended
        return list(Path(f"/proc/{pid}/task").iterdir())
    return []


def _stat(folder: Path) -> list[bytes]:
    return _read(folder / "stat").rpartition(b")")[2].split()


def _read(path: Path) -> bytes:
    with suppress(OSError):  # its process may just have ended
        return path.read_bytes()
    return b""
