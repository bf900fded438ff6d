"""Runs functions in separate processes, and leaves nothing of them behind."""

import contextlib
import os
import pickle
import sys
import tempfile
import weakref
from collections.abc import Callable, Generator, Sequence
from functools import partial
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
    started: list[_Process] = []
    running: dict[object, _Process] = {}  # by connection
    try:
        for wanted in range(len(jobs)):
            while wanted == len(started) or not started[wanted].reply:
                while (index := len(started)) < len(jobs) and len(running) < cores:
                    started.append(process := _Process(preload))
                    running[process.connection] = process
                    process.send(_pickled(function, jobs[index]), partial(on_progress, index))
                for connection in wait([process.connection for process in running.values()]):
                    if running[connection].receive():
                        running.pop(connection).end()
            yield started[wanted].result()
    finally:
        for process in started:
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
                self._process.send(job, on_progress)
                while not self._process.receive():
                    pass
                if self._process.reply != "retired":
                    return cast(T, self._process.result())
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

    def send(self, job: bytes, on_progress: _OnProgress) -> None:
        self._on_progress, self.reply = on_progress, ""
        with contextlib.suppress(ConnectionError):  # the reply, or the lack of one, says why
            self.connection.send((sys.path, sys.argv, job))

    def receive(self) -> bool:
        """Waits for one message, and returns whether that was the job's last."""
        try:
            kind, self._payload = self.connection.recv()
        except (EOFError, OSError):
            logs = (self._nursery.log, self._log)
            said = b"".join(os.pread(log.fileno(), 1 << 24, 0) for log in logs)
            last_words = said[-4000:].decode(errors="replace") or "If it was killed, run it again."
            message = f"The worker process ended before it had a result.\n{last_words}"
            kind, self._payload = "error", message.strip()
        if kind != "progress":
            self.reply = kind
        elif self._on_progress:
            self._on_progress(self._payload)
        return bool(self.reply)

    def result(self) -> Any:
        if self.reply != "result":
            raise KitError(self._payload)
        return self._payload


def _pickled(function: Callable[..., object], args: tuple[object, ...]) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps((function, args)))
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise KitError(
            f"The code uses a value that cannot be sent to another process ({error}). "
            "Create locks, threads and libraries inside the function."
        ) from None
