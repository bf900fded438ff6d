"""Events in the life of a process: modelled under the scheduler, and real without it."""

import ctypes
import errno
import os
import sys
from collections.abc import Callable
from typing import Literal, NoReturn

from kit.base.errors import KitError
from kit.engine.c.scheduler import scheduler
from kit.engine.python.access import calls, notes, sharing, usage
from kit.engine.python.access.failures import fail_with
from kit.engine.python.access.sharing import Site

_FIRST_ID = 1 << 22  # a real process id would differ from run to run

_own_id = _last_id = _FIRST_ID
_unwaited: list[int] = []

is_disposable = False
"""Set where a scenario runs with no scheduler, in a process of its own."""


def unload(lib: ctypes.CDLL, *, loader: Literal["windows", "glibc"]) -> None:
    """Take the loader lock, run the library's destructors, and unmap it.

    Windows' loader also makes every thread that is ending wait for that lock. With no scheduler
    this is a real `dlclose`, whichever loader is named.
    """
    if not isinstance(lib, ctypes.CDLL):
        raise KitError(f"unload takes the scenario's lib, not a {type(lib).__name__}.")
    if loader not in ("windows", "glibc"):
        raise KitError(f"The loader must be 'windows' or 'glibc', not {loader!r}.")
    if _enter_scheduler("unload"):
        scheduler.unload(loader == "windows")
        scheduler.return_from_c()
    else:
        ctypes.CDLL(None).dlclose(ctypes.c_void_p(lib._handle))


def exit(*, kill_threads: bool = False, keep_gil: bool = False) -> NoReturn:  # noqa: A001
    """Run the library's destructors and end the process, while other threads may still run.

    `kill_threads` ends them first, wherever they are, as Windows does. `keep_gil` takes the GIL
    for good first, as the finalization of Python does.
    """
    if _enter_scheduler("exit"):
        if scheduler.keeps_journal:
            notes.note("call", "exit")
        scheduler.exit(0, True, kill_threads, keep_gil)
    if kill_threads:
        raise KitError("Linux cannot kill threads as Windows does, so that needs the scheduler.")
    sys.stdout.flush()
    (ctypes.PyDLL if keep_gil else ctypes.CDLL)(None).exit(0)
    raise AssertionError("unreachable")


def fork(child: Callable[[], object] | None = None) -> None:
    """Fork, and wait for the child. It has only this thread, runs `child()`, and then exits."""
    if _enter_scheduler("fork"):
        if not fork_here():
            try:
                if child:
                    calls.callee(Site.CHILD, child)()
            except Exception as error:
                fail_with(error)
            exit()
    elif process := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
        assert not status, f"the forked child ended with status {status}"
    else:
        try:
            if child:
                child()
            exit()
        except Exception:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(1)


def fork_here() -> int:
    """Stands in for `os.fork`."""
    global _last_id
    _enter_scheduler("fork")
    sharing.access(Site.FORK, usage.state(_unwaited, False))  # which handlers there are
    is_parent = os.fork()
    scheduler.return_from_c()
    _last_id += 1
    if is_parent:
        _unwaited.append(_last_id)
        return _last_id
    _unwaited.clear()
    return 0


def become_child() -> None:
    global _own_id
    _own_id = _last_id + 1


def own_id() -> int:
    """Stands in for `os.getpid`."""
    return _own_id


def wait(child: int = -1, options: int = 0) -> tuple[int, int]:
    """Stands in for `os.wait` and `os.waitpid`. A child has already run to its end."""
    sharing.access(Site.FORK, usage.whole(_unwaited, True))
    child = _unwaited[0] if child <= 0 and _unwaited else child
    if child not in _unwaited:
        raise ChildProcessError(errno.ECHILD, os.strerror(errno.ECHILD))
    _unwaited.remove(child)
    return child, 0


def register_at_fork(**handlers: Callable[[], object]) -> None:
    """Stands in for `os.register_at_fork`. The real fork calls them, as scheduled code."""

    def scheduled(handler: Callable[[], object]) -> Callable[[], object]:
        def run() -> None:
            calls.callee(Site.FORK, handler)()
            sharing.prepare()

        return run if callable(handler) else handler

    sharing.access(Site.FORK, usage.state(_unwaited, True))
    os.register_at_fork(**{when: scheduled(handler) for when, handler in handlers.items()})


def exit_at_once(status: int) -> None:
    """Stands in for `os._exit`."""
    _enter_scheduler("exit")
    scheduler.exit(status, False, False, False)


def _enter_scheduler(name: str) -> bool:
    if scheduler.is_executing:
        sharing.prepare()
        scheduler.enter()
    elif not is_disposable:
        raise KitError(f"kit.process.{name} works only in a scenario that the kit is running.")
    return scheduler.is_executing
