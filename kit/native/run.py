"""One run of a program on real threads, in a fork of the worker, and how it ended."""

import atexit
import ctypes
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
from typing import IO, Literal, NoReturn

from kit.base.errors import KitError
from kit.engine.python.stdlib import process
from kit.native import processes
from kit.native.listing import is_machinery
from kit.native.stacks import Hang, StackReader
from kit.native.watch import OverLimit, Watch
from kit.trace.source import readable_bytes

_PAGE_BYTES = 1 << 20
_LONGEST_MESSAGE = 2000
_C_ASSERT = re.compile(r"([^/\s]+):(\d+): (.+): Assertion `(.*)' failed\.$", re.MULTILINE)


@dataclass(frozen=True)
class Ending:
    kind: Literal["clean", "failed", "hung", "refused"]
    message: str = ""
    hang: Hang | None = None
    value: object = None  # what a clean run returned
    is_over_limit: bool = False


def run_once(program: Callable[[], object], timeout: float, *, read_stacks: bool = False) -> Ending:
    """Call `program` in a fork, and wait for that and for every process that it starts.

    The calling process must have one thread and no children. A KitError in the run is raised here.
    """
    # The fork reports through memory: a system call would give up the GIL and change the timing.
    with (
        mmap.mmap(-1, _PAGE_BYTES) as success,
        mmap.mmap(-1, _PAGE_BYTES) as failure,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
        tempfile.TemporaryFile("a+b") as names,
        tempfile.TemporaryFile() as dump,
    ):
        stacks, watch = StackReader(names, dump), Watch((output, errors))
        processes.adopt_orphans()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        try:
            pid = os.fork()
            if pid == 0:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                _be_the_run(program, success, failure, output, errors, stacks, watch)
            status = watch.wait(timeout)
            if status is None and not failure[0]:
                return Ending("hung", hang=stacks.read(pid) if read_stacks else None)
        except OverLimit as excess:
            return Ending("failed", str(excess), is_over_limit=True)
        finally:
            processes.end_all()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if status and not failure[0]:
            return Ending("failed", _explain_status(status, errors, watch))
        report = failure if failure[0] else success
        ending: Ending = pickle.load(report) if report[0] else Ending("clean")
        if ending.kind == "refused":
            raise KitError(ending.message)
        return ending


def _be_the_run(
    program: Callable[[], object],
    success: mmap.mmap,
    failure: mmap.mmap,
    output: IO[bytes],
    errors: IO[bytes],
    stacks: StackReader,
    watch: Watch,
) -> NoReturn:
    def tell(report: mmap.mmap, ending: Ending) -> None:
        message = pickle.dumps(ending)
        if not report[0]:  # a forked child's failure says more than its parent's, which follows
            report[: len(message)] = message

    def fail(error: BaseException | None) -> NoReturn:
        # At once, since the other threads may now wait for ever for this one.
        try:
            if isinstance(error, KitError):
                tell(failure, Ending("refused", str(error)[:_LONGEST_MESSAGE]))
            elif error:
                tell(failure, Ending("failed", _explain_error(error)))
        finally:
            os._exit(1)

    def thread_died(death: threading.ExceptHookArgs) -> None:
        if not isinstance(death.exc_value, SystemExit):
            fail(death.exc_value)

    def thread_started(*_: object) -> None:
        sys.setprofile(None)
        stacks.note_thread()

    try:
        first = os.getpid()
        process.is_disposable = True
        watch.prepare_process()
        os.dup2(output.fileno(), 1)
        os.dup2(errors.fileno(), 2)
        threading.excepthook = thread_died
        sys.excepthook = lambda _kind, error, _traceback: fail(error)
        sys.unraisablehook = lambda unraisable: fail(unraisable.exc_value)
        threading.current_thread().name = "main"
        stacks.prepare_process()
        os.register_at_fork(after_in_child=stacks.prepare_process)
        threading.setprofile(thread_started)
        value, status = None, 0
        try:
            value = program()
        except SystemExit as leaving:
            if leaving.code is not None and not isinstance(leaving.code, int):
                raise
            status = leaving.code or 0
        # What the interpreter does at exit: stop executors, and join threads that are no daemons.
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()  # multiprocessing ends its daemons here
        if os.getpid() == first:
            tell(success, Ending("clean", value=value))
        ctypes.CDLL(None).exit(status)  # C's exit handlers and destructors can hang too
    except BaseException as error:
        fail(error)
    os._exit(1)


def _explain_error(error: BaseException) -> str:
    text = traceback.format_exception_only(error)[-1].strip()[:_LONGEST_MESSAGE]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not is_machinery(frame.filename)]
    place = f" in {own[-1].name}, line {own[-1].lineno}," if own else ""
    return f"Thread {threading.current_thread().name}{place} raised {text}"


def _explain_status(status: int, errors: IO[bytes], watch: Watch) -> str:
    if status > 0:
        return f"The program exited with status {status}"
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - 4000))
    broken = _C_ASSERT.search(readable_bytes(errors.read()))
    if broken and -status == signal.SIGABRT:
        file, line, function, condition = broken.groups()
        return f"assert({condition}) failed in {function} at {file}:{line}"
    killed = f"The program was killed by signal {-status} ({signal.strsignal(-status)})"
    if -status == signal.SIGSEGV and not watch.fault_had_stack:
        # Or the program itself has blocked the signal, or changed its handler.
        return f"{killed}, probably because a thread overflowed its stack"
    return killed
