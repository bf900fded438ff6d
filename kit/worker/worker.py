"""Runs functions in a separate process, and leaves nothing of it behind."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, cast

from kit.base.errors import KitError

_PACKAGE_PARENT = str(Path(__file__).resolve().parents[2])
_START = "import sys; sys.path.insert(0, sys.argv[1]); from kit.worker.child import main; main()"

type _OnProgress = Callable[[Any], None] | None

_started_early: list["_Process"] = []


@contextlib.contextmanager
def head_start(module: str) -> Iterator[None]:
    """The next worker starts now and imports `module`, while the caller gets its job ready."""
    _started_early.append(_Process(module))
    try:
        yield
    finally:
        while _started_early:
            _started_early.pop().end()


def run_in_worker[T](
    function: Callable[..., T], *args: object, on_progress: _OnProgress = None
) -> T:
    """Return `function(*args)`, computed in a fresh worker."""
    with contextlib.closing(Worker()) as worker:
        return worker.call(function, *args, on_progress=on_progress)


class Worker:
    """A single-threaded process, in a group of its own, that keeps its state between calls.

    It starts on demand, and ends when it has been idle for a while or a call goes wrong.
    """

    def __init__(self) -> None:
        self._process: _Process | None = None

    def call[T](
        self, function: Callable[..., T], *args: object, on_progress: _OnProgress = None
    ) -> T:
        """What the function passes to `child.report_progress` arrives at `on_progress`."""
        job = _pickled(function, args)
        try:
            while True:
                self._process = self._process or (_started_early or [_Process()]).pop()
                kind, payload = self._process.ask(job, on_progress)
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
    def __init__(self, *modules: str) -> None:
        if sys.platform != "linux":
            raise KitError(
                "The kit runs on Linux only. Use WSL on Windows, or a container on macOS."
            )
        ours = contextlib.ExitStack()
        self.end = weakref.finalize(self, ours.close)
        self._log = ours.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with contextlib.ExitStack() as theirs:
            jobs, self._jobs = _pipe(theirs, ours)
            self._replies, replies = _pipe(ours, theirs)
            lifeline, _ = _pipe(theirs, ours)
            passed = (jobs.fileno(), replies.fileno(), lifeline.fileno())
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, _PACKAGE_PARENT, *map(str, passed), *modules],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=passed,
                env={**os.environ, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},
                start_new_session=True,
            )
            ours.callback(_end_group, process)

    def ask(self, job: bytes, on_progress: _OnProgress) -> tuple[str, object]:
        unsent = memoryview(pickle.dumps((sys.path, job)))
        with contextlib.suppress(BrokenPipeError):  # the reply, or the lack of one, says why
            while unsent:
                unsent = unsent[os.write(self._jobs.fileno(), unsent) :]
        while True:
            try:
                kind, payload = pickle.load(self._replies)
            except (EOFError, pickle.UnpicklingError):
                self._log.seek(0)
                last_words = self._log.read()[-4000:].decode(errors="replace")
                return (
                    "error",
                    f"The worker process ended before it had a result.\n{last_words}".strip(),
                )
            if kind != "progress":
                return kind, payload
            if on_progress:
                on_progress(payload)


def _pickled(function: Callable[..., object], args: tuple[object, ...]) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps((function, args)))
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise KitError(
            f"The code uses a value that cannot be sent to another process ({error}). "
            "Create locks, threads and libraries inside the function."
        ) from None


def _pipe(
    reading: contextlib.ExitStack, writing: contextlib.ExitStack
) -> tuple[IO[bytes], IO[bytes]]:
    reader, writer = os.pipe()
    return reading.enter_context(os.fdopen(reader, "rb")), writing.enter_context(
        os.fdopen(writer, "wb")
    )


def _end_group(process: subprocess.Popen[bytes]) -> None:
    # The leader is not reaped yet, so its id cannot have passed to a stranger.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
