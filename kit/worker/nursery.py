"""Keeps a process that has done the slow imports, so that a new worker costs only a fork."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Sequence

from kit.worker import IDLE_SECONDS

_SECONDS_TO_SPARE = 30
_PACKAGE_PARENT = os.path.realpath(__file__).rsplit(os.sep, 3)[0]  # pathlib is slow to import
_START = "import sys; sys.path.insert(0, sys.argv[1]); from kit.worker.child import main; main()"


class Nursery:
    """It runs none of the user's code, so every worker starts from the same state."""

    def __init__(self, *preloads: str) -> None:
        self._surroundings, self._last_used = _surroundings(), time.monotonic()
        ours = contextlib.ExitStack()
        self.end = weakref.finalize(self, close_if_ours, ours, os.getpid())
        self.log = ours.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with contextlib.ExitStack() as theirs:
            self._requests, requests = socket.socketpair(type=socket.SOCK_SEQPACKET)
            ours.enter_context(self._requests)
            reaping = ours.enter_context(contextlib.ExitStack())  # after the lifeline is cut
            passed = (theirs.enter_context(requests).fileno(), lifeline(ours, theirs))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, _PACKAGE_PARENT, *map(str, passed), *preloads],
                stdin=subprocess.DEVNULL,
                stdout=self.log,
                stderr=self.log,
                pass_fds=passed,
                env=_environment(),
                start_new_session=True,
            )
            reaping.callback(self._process.wait)

    def fork(self, descriptors: Sequence[int]) -> None:
        self._last_used = time.monotonic()
        with contextlib.suppress(ConnectionError):  # the worker's silence shows it, and `log` why
            socket.send_fds(self._requests, [b"w"], descriptors)

    def is_fit(self) -> bool:
        """One that is about to retire could do so with a request on its way."""
        is_fresh = time.monotonic() - self._last_used < IDLE_SECONDS - _SECONDS_TO_SPARE
        return is_fresh and self._surroundings == _surroundings() and self._process.poll() is None


_nurseries: dict[str, Nursery] = {}
_lock = threading.Lock()


def nursery_for(preload: str) -> Nursery:
    """The one that has imported this module. It starts now if need be, with nobody waiting."""
    with _lock:
        if preload not in _nurseries or not _nurseries[preload].is_fit():
            _nurseries[preload] = Nursery(preload)
        return _nurseries[preload]


def lifeline(ours: contextlib.ExitStack, theirs: contextlib.ExitStack) -> int:
    """A pipe's far end. Closing `ours` kills the process group that holds it: see child.py."""
    reader, writer = os.pipe()
    theirs.callback(os.close, reader)
    ours.callback(os.close, writer)
    ours.callback(_cut, writer)  # closing is not enough while a fork of this process has it open
    return reader


def close_if_ours(resources: contextlib.ExitStack, owner: int) -> None:
    """A fork of the caller must not end the caller's processes."""
    if os.getpid() == owner:
        resources.close()


def _cut(writer: int) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(writer, b"x")


def _environment() -> dict[str, str]:
    environment = {**os.environ, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
    environment.pop("PYTEST_CURRENT_TEST", None)  # or each test would need a new nursery
    return environment


def _surroundings() -> object:
    """What a worker inherits from its nursery, where it should be as the caller's is now."""
    folder = os.stat(os.curdir)  # noqa: PTH116
    identity = os.getpid(), os.geteuid(), os.sched_getaffinity(0)
    return identity, _environment(), folder.st_dev, folder.st_ino
