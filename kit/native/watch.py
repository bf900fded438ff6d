"""Keeps one run with no scheduler within its time, and from taking over the machine."""

import ctypes
import mmap
import os
import signal
from pathlib import Path

from kit.native import processes
from kit.program.compile.build import build
from kit.program.source.snippet import Snippet

_POLL_SECONDS = 0.05
_MOST_STRETCH = 20  # or a thread that keeps yielding on a busy machine would never time out
_MOST_FORKS = 100
_MOST_THREADS = 1000
_MOST_MEMORY_GB = 1
_MOST_OUTPUT_MB = 10


class OverLimit(Exception):
    pass


class _Tally(ctypes.Structure):
    _fields_ = (("forks_left", ctypes.c_int), ("fault_had_stack", ctypes.c_int))


class Watch:
    """Made in the worker, for all of its runs."""

    def __init__(self) -> None:
        source = Path(__file__).with_name("guard.c")
        library = build(Snippet(source.read_text(), source.name), compile_flags=["-O2"])
        self._guard = ctypes.PyDLL(str(library)).guard
        self._outputs = processes.log_file(), processes.log_file()
        self._tally = _Tally.from_buffer(mmap.mmap(-1, ctypes.sizeof(_Tally)))
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        processes.adopt_orphans()

    def clear(self) -> None:
        self._tally.forks_left, self._tally.fault_had_stack = _MOST_FORKS, False
        for output in self._outputs:
            processes.clear_log(output)

    def prepare_process(self) -> None:
        """Call it in the run's first process."""
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)
        self._guard(ctypes.byref(self._tally))
        for stream, output in enumerate(self._outputs, 1):
            os.dup2(output.fileno(), stream)

    def last_errors(self) -> bytes:
        _, errors = self._outputs
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - 4000))
        return errors.read()

    @property
    def fault_had_stack(self) -> bool:
        return bool(self._tally.fault_had_stack)

    def wait(self, timeout: float) -> int | None:
        """As `processes.wait` for every child, but waiting for a processor takes no time."""
        left, cpu_before = timeout, 0.0
        while left > 0:
            status = processes.wait(-1, _POLL_SECONDS)
            self._check_totals()
            if status is not None:
                return status
            pids = processes.descendants(os.getpid())
            usage = processes.usage(pids)
            _check_usage(usage, pids)
            spent = usage.cpu_seconds - cpu_before if usage.can_run else _POLL_SECONDS
            left -= min(max(spent, _POLL_SECONDS / _MOST_STRETCH), _POLL_SECONDS)
            cpu_before = usage.cpu_seconds
        return None

    def _check_totals(self) -> None:
        if self._tally.forks_left < 0:
            raise OverLimit(f"The program forked more often than the limit of {_MOST_FORKS} times")
        if sum(os.fstat(each.fileno()).st_size for each in self._outputs) > _MOST_OUTPUT_MB << 20:
            raise OverLimit(f"The program printed more than the limit of {_MOST_OUTPUT_MB} MB")


def _check_usage(usage: processes.Usage, pids: list[int]) -> None:
    if usage.threads > _MOST_THREADS:
        raise OverLimit(f"The program had more threads than the limit of {_MOST_THREADS:,}")
    # The first figure is cheap, but counts a page again for each fork that shares it.
    most = _MOST_MEMORY_GB << 30
    if usage.resident_bytes > most and sum(map(processes.share_of_memory, pids)) > most:
        raise OverLimit(f"The program used more memory than the limit of {_MOST_MEMORY_GB} GB")
