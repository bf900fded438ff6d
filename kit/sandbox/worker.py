"""Runs a function in a fresh process, and leaves nothing of it behind."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, cast

from kit.trace.errors import KitError

_PACKAGE_PARENT = str(Path(__file__).resolve().parents[2])
_START = "import sys; sys.path.insert(0, sys.argv[1]); from kit.sandbox.child import main; main()"


def run_in_worker[T](
    function: Callable[..., T], *args: object, on_progress: Callable[[Any], None] | None = None
) -> T:
    """Return `function(*args)`, computed in a single-threaded process in a group of its own.

    What the function passes to `child.report_progress` arrives at `on_progress`.
    """
    if sys.platform != "linux":
        raise KitError("The kit runs on Linux only. Use WSL on Windows, or a container on macOS.")
    import cloudpickle

    with contextlib.ExitStack() as stack:
        job = stack.enter_context(tempfile.TemporaryFile())
        log = stack.enter_context(tempfile.TemporaryFile())
        pickle.dump(sys.path, job)
        try:
            cloudpickle.dump((function, args), job)
        except (pickle.PicklingError, TypeError, ValueError) as error:
            raise KitError(
                f"The code uses a value that cannot be sent to another process ({error}). "
                "Create locks, threads and libraries inside the function."
            ) from None
        job.seek(0)
        with contextlib.ExitStack() as worker_ends:
            replies, worker_replies = _pipe()
            worker_lifeline, lifeline = _pipe()
            for ours, theirs in ((replies, worker_replies), (lifeline, worker_lifeline)):
                stack.enter_context(ours)
                worker_ends.enter_context(theirs)
            passed = (worker_replies.fileno(), worker_lifeline.fileno())
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, _PACKAGE_PARENT, *map(str, passed)],
                stdin=job,
                stdout=log,
                stderr=log,
                pass_fds=passed,
                env={**os.environ, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},
                start_new_session=True,
            )
            stack.callback(_end_group, process)
        return cast(T, _await_reply(replies, log, on_progress))


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reader, writer = os.pipe()
    return os.fdopen(reader, "rb"), os.fdopen(writer, "wb")


def _await_reply(
    replies: IO[bytes], log: IO[bytes], on_progress: Callable[[Any], None] | None
) -> object:
    while True:
        try:
            kind, payload = pickle.load(replies)
        except (EOFError, pickle.UnpicklingError):
            log.seek(0)
            last_words = log.read()[-4000:].decode(errors="replace")
            raise KitError(
                f"The worker process ended before it had a result.\n{last_words}".strip()
            ) from None
        if kind == "result":
            return payload
        if kind == "error":
            raise KitError(payload)
        if on_progress:
            on_progress(payload)


def _end_group(process: subprocess.Popen[bytes]) -> None:
    # The leader is not reaped yet, so its id cannot have passed to a stranger.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
