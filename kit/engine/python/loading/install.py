"""Puts the stand-ins where the user's code will find them."""

import _thread
import atexit
import builtins
import ctypes
import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.python.access import calls, hooks, loans, sharing, usage
from kit.engine.python.access.failures import fail_with
from kit.engine.python.access.libraries import copy_of, like_built_in
from kit.engine.python.loading import imports
from kit.engine.python.rewrite.rewriter import HOOKS
from kit.engine.python.stdlib import clock, exits, locks, process, threads
from kit.engine.python.stdlib.barriers import Barrier

_NAMESAKES = (
    *(locks.Lock, locks.RLock, locks.Condition, locks.Event, Barrier),
    *(locks.Semaphore, locks.BoundedSemaphore),
    *(threads.Thread, threads.Timer, threads.current_thread, threads.main_thread),
    threads.active_count,
)
_THREADING: dict[str, object] = {each.__name__: each for each in _NAMESAKES} | {
    "enumerate": threads.living,
    **dict.fromkeys(("get_ident", "get_native_id"), like_built_in(threads.get_ident)),
    **dict.fromkeys(("excepthook", "__excepthook__"), like_built_in(threads.excepthook)),
    "activeCount": threads.active_count,
    "currentThread": threads.current_thread,
}
_CALLED_OFTEN = """
    enter point current_thread moves_made loop_head begin_access
    begin_step use_cell is_latch_open open_latch await_latch take_lock release_lock
    is_locked drop_lock await_free join join_queue await_signal signal is_set await_event
    take_permit create_counter sleep vary
"""
_FRAMES_PER_CALL = 5  # hooks can put this many between two of the user's


def install(user_modules: dict[str, str | None]) -> None:
    _call_scheduler_directly()
    sharing.attach()
    sys.setrecursionlimit(_FRAMES_PER_CALL * sys.getrecursionlimit())
    setattr(builtins, HOOKS, hooks)
    sys.modules["threading"] = copy_of(threading, **_THREADING)
    sys.modules["time"] = copy_of(time, **clock.STAND_INS)
    threads.current_thread()
    os.register_at_fork(after_in_child=threads.forget_others)
    imports.take_over(user_modules)
    sys.stdout = sys.stderr = _Output()
    sys.unraisablehook = lambda raised: fail_with(raised.exc_value or raised.exc_type())
    calls.need_no_wrapper.update(map(id, _NAMESAKES))
    calls.substitutes.update({id(real): model for real, model in _substitutes().items()})


def _call_scheduler_directly() -> None:
    """See c/cpython/built_ins.c."""
    scheduler.as_built_in.restype = ctypes.py_object
    results = [None, ctypes.c_bool, ctypes.c_uint64]
    for name in _CALLED_OFTEN.split():
        function = getattr(scheduler, name)
        address = ctypes.cast(function, ctypes.c_void_p).value
        setattr(scheduler, name, scheduler.as_built_in(address, results.index(function.restype)))


def _substitutes() -> dict[object, Callable[..., object]]:
    return {
        **{getattr(time, name): model for name, model in clock.STAND_INS.items()},
        _thread.get_ident: threads.get_ident,
        _thread.get_native_id: threads.get_ident,
        _thread.start_new_thread: threads.start_new_thread,
        _thread.allocate_lock: locks.Lock,
        _thread.LockType: locks.Lock,
        vars(_thread)["RLock"]: locks.RLock,
        atexit.register: exits.register,
        atexit.unregister: exits.unregister,
        ctypes.addressof: loans.address_of,
        gc.collect: sharing.collect_garbage,
        gc.disable: lambda: None,
        gc.enable: lambda: None,
        os._exit: process.exit_at_once,
        os.fork: process.fork_here,
        os.getpid: process.own_id,
        os.register_at_fork: process.register_at_fork,
        os.wait: process.wait,
        os.waitpid: process.wait,
    }


class _Output(usage.Model):
    HIDDEN = frozenset({"buffer", "reconfigure", "close"})
    encoding, closed = "utf-8", False

    def write(self, text: str) -> int:
        data = text.encode(errors="replace")
        scheduler.print(data, len(data))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def fileno(self) -> int:
        not_modelled("the file behind standard output")

    def flush(self) -> None:
        pass

    def isatty(self) -> bool:
        return False
