"""The worker's side of `Worker`."""

import fcntl
import importlib
import os
import pickle
import resource
import select
import signal
import sys
from typing import IO

from kit.base.errors import KitError

_IDLE_SECONDS = 300

_replies: IO[bytes] | None = None


def report_progress(progress: object) -> None:
    _send("progress", progress)


def main() -> None:
    global _replies
    package_parent = sys.argv[1]
    jobs, replies, lifeline = map(int, sys.argv[2:5])
    _die_with_parent(lifeline)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _replies = os.fdopen(replies, "wb")
    # A fork that kept the pipe open would hide this process's death from the parent.
    os.register_at_fork(after_in_child=_forget_replies)
    os.set_inheritable(replies, False)
    os.set_inheritable(jobs, False)
    for module in sys.argv[5:]:
        importlib.import_module(module)
    arrivals, source = select.poll(), os.fdopen(jobs, "rb")
    arrivals.register(jobs, select.POLLIN)
    while arrivals.poll(_IDLE_SECONDS * 1000):
        path, job = pickle.load(source)
        sys.path[:] = [*path, package_parent]
        try:
            function, args = pickle.loads(job)
            _send("result", function(*args))
        except KitError as error:
            _send("error", str(error))
    _send("retired", None)
    os.killpg(0, signal.SIGKILL)


def _send(kind: str, payload: object) -> None:
    if _replies:
        _replies.write(pickle.dumps((kind, payload)))
        _replies.flush()


def _forget_replies() -> None:
    global _replies
    if _replies:
        _replies.close()
        _replies = None


def _die_with_parent(lifeline: int) -> None:
    """Have Linux kill this whole process group once the parent's end of the pipe closes."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    closed = select.poll()
    closed.register(lifeline)
    if closed.poll(0):
        os._exit(1)
