"""Runs functions in separate processes, and leaves nothing of them behind."""

import contextlib
import os
import pickle
import sys
import tempfile
import weakref
from collections.abc import Callable, Generator, Sequence
from multiprocessing.connection import Pipe, wait
from typing import Any, cast

from kit.base.errors import KitError
from kit.worker.nursery import Nursery, close_if_ours, lifeline, nursery_for

_MOST_AT_ONCE = 8  # each may take a gigabyte

type _OnProgress = Callable[[Any], None] | None


def run_in_worker[T](
    function: Callable[..., T], *args: object, preload: str = "", on_progress: _OnProgress = None
) -> T:
    """Return `function(*args)`, computed in a fresh worker."""
    with contextlib.closing(Worker(preload)) as worker:
        return worker.call(function, *args, on_progress=on_progress)


def run_on_all_cores[T](
    function: Callable[..., T],
    jobs: Sequence[tuple[object, ...]],
    *,
    preload: str,
    on_progress: Callable[[int, Any], None],
) -> Generator[T]:
    """Yield `function(*job)` for each job, each from a fresh worker.

    Results and errors come in the order of the jobs, whichever ends first. Closing the generator
    ends the workers. `on_progress` gets a job's index with each of its reports.
    """
    cores = min(len(os.sched_getaffinity(0)), _MOST_AT_ONCE)
    waiting = list(enumerate(jobs))
    running: dict[_Process, int] = {}
    replies: dict[int, tuple[str, Any]] = {}
    try:
        for wanted in range(len(jobs)):
            while wanted not in replies:
                while waiting and len(running) < cores:
                    index, args = waiting.pop(0)
                    running[process := _Process(preload)] = index
                    process.send(_pickled(function, args))
                ready = wait([process.connection for process in running])
                for process in [each for each in running if each.connection in ready]:
                    kind, payload = process.receive()
                    if kind == "progress":
                        on_progress(running[process], payload)
                    else:
                        replies[running.pop(process)] = kind, payload
                        process.end()
            kind, payload = replies.pop(wanted)
            if kind != "result":
                raise KitError(payload)
            yield payload
    finally:
        for process in running:
            process.end()


class Worker:
    """A single-threaded process, in a group of its own, that keeps its state between calls.

    It starts on demand, and ends when it has been idle for a while or a call goes wrong. It is
    forked from a process that has imported `preload`, which stays for the next worker. With no
    `preload`, it comes from a new interpreter, and no process stays.
    """

    def __init__(self, preload: str = "") -> None:
        self._preload = preload
        self._process: _Process | None = None

    def call[T](
        self, function: Callable[..., T], *args: object, on_progress: _OnProgress = None
    ) -> T:
        """What the function passes to `child.report_progress` arrives at `on_progress`."""
        job = _pickled(function, args)
        try:
            while True:
                self._process = self._process or _Process(self._preload)
                self._process.send(job)
                kind, payload = self._process.receive()
                while kind == "progress":
                    if on_progress:
                        on_progress(payload)
                    kind, payload = self._process.receive()
                if kind == "result":
                    return cast(T, payload)
                if kind == "error":
                    raise KitError(payload)
                self.close()  # it retired before it saw this job
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._process:
            self._process.end()
            self._process = None


class _Process:
    def __init__(self, preload: str) -> None:
        ours = contextlib.ExitStack()
        self.end = weakref.finalize(self, close_if_ours, ours, os.getpid())
        self._nursery = nursery_for(preload) if preload else Nursery()
        if not preload:
            ours.callback(self._nursery.end)
        self._log = ours.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with contextlib.ExitStack() as theirs:
            self.connection, far_end = Pipe()
            ours.enter_context(self.connection)
            theirs.enter_context(far_end)
            passed = (far_end.fileno(), lifeline(ours, theirs), self._log.fileno())
            self._nursery.fork(passed)

    def send(self, job: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # the reply, or the lack of one, says why
            self.connection.send((sys.path, sys.argv, job))

    def receive(self) -> tuple[str, Any]:
        try:
            kind, payload = self.connection.recv()
        except (EOFError, OSError):
            logs = (self._nursery.log, self._log)
            said = b"".join(os.pread(log.fileno(), 1 << 24, 0) for log in logs)
            last_words = said[-4000:].decode(errors="replace") or "If it was killed, run it again."
            message = f"The worker process ended before it had a result.\n{last_words}"
            return "error", message.strip()
        return kind, payload


def _pickled(function: Callable[..., object], args: tuple[object, ...]) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps((function, args)))
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise KitError(
            f"The code uses a value that cannot be sent to another process ({error}). "
            "Create locks, threads and libraries inside the function."
        ) from None
