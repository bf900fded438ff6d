"""One run of a program on real threads, in a fork of the worker, and how it ended."""

import atexit
import ctypes
import mmap
import os
import pickle
import re
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NoReturn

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
_exit_as_c_does = ctypes.CDLL(None).exit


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
    success, failure, stacks, watch = _equipment()
    success[0] = failure[0] = 0
    stacks.clear()
    watch.clear()
    try:
        pid = os.fork()
        if pid == 0:
            _be_the_run(program, success, failure, stacks, watch)
        status = watch.wait(timeout)
        if status is None and not failure[0]:
            return Ending("hung", hang=stacks.read(pid) if read_stacks else None)
    except OverLimit as excess:
        return Ending("failed", str(excess), is_over_limit=True)
    finally:
        processes.end_all()
    if status and not failure[0]:
        return Ending("failed", _explain_status(status, watch))
    report = failure if failure[0] else success
    report.seek(0)
    ending: Ending = pickle.load(report) if report[0] else Ending("clean")
    if ending.kind == "refused":
        raise KitError(ending.message)
    return ending


@cache
def _equipment() -> tuple[mmap.mmap, mmap.mmap, StackReader, Watch]:
    """Made once in a worker, since that takes as long as a short run."""
    # The fork reports through memory: a system call would give up the GIL and change the timing.
    return mmap.mmap(-1, _PAGE_BYTES), mmap.mmap(-1, _PAGE_BYTES), StackReader(), Watch()


def _be_the_run(
    program: Callable[[], object],
    success: mmap.mmap,
    failure: mmap.mmap,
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
        if value is not None and os.getpid() == first:
            tell(success, Ending("clean", value=value))
        _exit_as_c_does(status)  # its exit handlers and destructors can hang too
    except BaseException as error:
        fail(error)
    os._exit(1)


def _explain_error(error: BaseException) -> str:
    text = traceback.format_exception_only(error)[-1].strip()[:_LONGEST_MESSAGE]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not is_machinery(frame.filename)]
    place = f" in {own[-1].name}, line {own[-1].lineno}," if own else ""
    return f"Thread {threading.current_thread().name}{place} raised {text}"


def _explain_status(status: int, watch: Watch) -> str:
    if status > 0:
        return f"The program exited with status {status}"
    broken = _C_ASSERT.search(readable_bytes(watch.last_errors()))
    if broken and -status == signal.SIGABRT:
        file, line, function, condition = broken.groups()
        return f"assert({condition}) failed in {function} at {file}:{line}"
    killed = f"The program was killed by signal {-status} ({signal.strsignal(-status)})"
    if -status == signal.SIGSEGV and not watch.fault_had_stack:
        # Or the program itself has blocked the signal, or changed its handler.
        return f"{killed}, probably because a thread overflowed its stack"
    return killed
