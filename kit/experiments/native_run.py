"""One run of a program on real threads, in a fork of the worker, and how it ended."""

import ctypes
import faulthandler
import mmap
import os
import pickle
import re
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, NoReturn

from kit.trace.source import Location, Stack

_DUMP_STACKS = signal.SIGRTMAX  # a signal that the program is unlikely to want for itself
_SECONDS_TO_DUMP = 5
_PAGE_BYTES = 1 << 20
_C_ASSERT = re.compile(r"([^/\s]+):(\d+): (.+): Assertion `(.*)' failed\.$", re.MULTILINE)
_THREAD = re.compile(r"^(?:Current thread|Thread) 0x([0-9a-f]+).*\n((?:  .*\n)*)", re.MULTILINE)
_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')


@dataclass(frozen=True)
class Ending:
    """`stacks` are a hung run's, by thread name. Their files are still paths of this machine."""

    kind: Literal["clean", "failed", "hung"]
    message: str = ""
    stacks: tuple[tuple[str, Stack], ...] = ()
    value: object = None  # what a clean run returned


def run_once(program: Callable[[], object], timeout: float) -> Ending:
    """Call `program` in a fork. The calling process must have one thread."""
    # The fork reports through memory: a system call would give up the GIL and change the timing.
    with (
        mmap.mmap(-1, _PAGE_BYTES) as report,
        mmap.mmap(-1, _PAGE_BYTES) as names,
        tempfile.TemporaryFile() as errors,
        tempfile.TemporaryFile() as dump,
    ):
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        try:
            pid = os.fork()
            if pid == 0:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                _be_the_run(program, report, names, errors, dump)
            status = _wait(pid, timeout)
            if status is None:
                _end_hung_run(pid)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        reported: Ending | None = pickle.load(report) if report[0] else None
        if reported and (reported.kind == "failed" or status == 0):
            return reported
        if status is None:
            return Ending("hung", stacks=_read_stacks(dump, names))
        return Ending("failed", _explain_status(status, errors)) if status else Ending("clean")


def _be_the_run(
    program: Callable[[], object],
    report: mmap.mmap,
    names: mmap.mmap,
    errors: IO[bytes],
    dump: IO[bytes],
) -> NoReturn:
    def tell(ending: Ending) -> None:
        message = pickle.dumps(ending)
        report[: len(message)] = message

    def fail(error: BaseException | None) -> NoReturn:
        # At once, since the other threads may now wait for ever for this one.
        try:
            if error:
                tell(Ending("failed", _explain_error(error)))
        finally:
            os._exit(1)

    def thread_died(death: threading.ExceptHookArgs) -> None:
        if not isinstance(death.exc_value, SystemExit):
            fail(death.exc_value)

    def note_name(*_: object) -> None:
        sys.setprofile(None)
        line = f"{threading.get_ident():x} {threading.current_thread().name}\n".encode()
        if names.tell() + len(line) < _PAGE_BYTES:
            names.write(line)

    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(errors.fileno(), 2)
        faulthandler.register(_DUMP_STACKS, dump, all_threads=True, chain=True)
        threading.excepthook = thread_died
        sys.unraisablehook = lambda unraisable: fail(unraisable.exc_value)
        threading.current_thread().name = "main"
        note_name()
        threading.setprofile(note_name)
        value, status = None, 0
        try:
            value = program()
        except SystemExit as leaving:
            if leaving.code is not None and not isinstance(leaving.code, int):
                raise
            status = leaving.code or 0
        # What the interpreter does at exit: stop executors, and join threads that are no daemons.
        threading._shutdown()  # type: ignore[attr-defined]
        tell(Ending("clean", value=value))
        ctypes.CDLL(None).exit(status)  # C's exit handlers and destructors can hang too
    except BaseException as error:
        fail(error)
    os._exit(1)


def _wait(pid: int, timeout: float) -> int | None:
    """The exit status, negative for a signal, or None if the time ran out."""
    while True:
        woken = signal.sigtimedwait([signal.SIGCHLD], timeout)
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        if woken is None:
            return None


def _end_hung_run(pid: int) -> None:
    os.kill(pid, _DUMP_STACKS)  # after the dump, the signal's default action ends the process
    if _wait(pid, _SECONDS_TO_DUMP) is None:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def _explain_error(error: BaseException) -> str:
    text = traceback.format_exception_only(error)[-1].strip()[:2000]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not _is_machinery(frame.filename)]
    place = f" in {own[-1].name}, line {own[-1].lineno}," if own else ""
    return f"Thread {threading.current_thread().name}{place} raised {text}"


def _explain_status(status: int, errors: IO[bytes]) -> str:
    if status > 0:
        return f"The program exited with status {status}"
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - 4000))
    broken = _C_ASSERT.search(errors.read().decode(errors="replace"))
    if broken and -status == signal.SIGABRT:
        file, line, function, condition = broken.groups()
        return f"assert({condition}) failed in {function} at {file}:{line}"
    return f"The program was killed by signal {-status} ({signal.strsignal(-status)})"


def _read_stacks(dump: IO[bytes], names: mmap.mmap) -> tuple[tuple[str, Stack], ...]:
    lines = names[: names.find(b"\0")].decode(errors="replace").split("\n")
    name_of = {ident: name for ident, _, name in (line.partition(" ") for line in lines)}
    dump.seek(0)
    stacks = []
    # faulthandler escapes whatever is not ASCII, and lists the newest thread first.
    for ident, frames in _THREAD.findall(dump.read().decode("unicode_escape", "replace"))[::-1]:
        stack = [Location(file, int(line), name) for file, line, name in _FRAME.findall(frames)]
        while stack and _is_machinery(stack[-1].file):
            stack.pop()
        stacks.append((name_of.get(ident.lstrip("0"), "a thread started from C"), tuple(stack)))
    return tuple(stacks)


def _is_machinery(file: str) -> bool:
    """Whether this is the code that starts a run or a thread, and not the user's."""
    return file in ("<string>", threading.__file__) or Path(file).is_relative_to(
        Path(__file__).parents[1]
    )
