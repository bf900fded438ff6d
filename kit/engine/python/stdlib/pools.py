"""The stand-in for `ThreadPoolExecutor`.

Workers are interchangeable unless the program asks which thread it is on. So for most programs
each of the first tasks simply gets a worker of its own, which leaves no order to try.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import _base
from itertools import count, islice
from types import ModuleType
from typing import Any

from kit.engine.c.scheduler import scheduler
from kit.engine.protocol.exchange import NO_DEADLINE
from kit.engine.python.access import calls, hooks, vocabulary
from kit.engine.python.access.failures import fail_with
from kit.engine.python.access.sharing import Site
from kit.engine.python.stdlib import exits, futures
from kit.engine.python.stdlib.channels import HEAD, TAIL, Channel
from kit.engine.python.stdlib.futures import Future
from kit.engine.python.stdlib.primitives import Primitive, begin_step, subject
from kit.engine.python.stdlib.threads import Thread

_STATE = 0  # a cell
_NO_LONGER_UNUSED = 0  # a latch: the queue has had a task, or never will
_WORK = subject("work from {}")
_DEFAULT_WORKERS = min(32, (os.cpu_count() or 1) + 4)
_TELL_THREADS_APART = frozenset(
    {"local", "current_thread", "currentThread", "get_ident", "get_native_id", "active_count"}
    | {"activeCount", "ContextVar", "threadName", "getcontext", "_threads"}
    | {vocabulary.THREAD_LIST, vocabulary.BARE_ACQUIRE}
)

_serials = count()


class BrokenThreadPool(_base.BrokenExecutor):
    pass


class _Task(Primitive):
    def __init__(self, future: Future, function: Any, args: Any, kwargs: Any) -> None:
        self.work: tuple[Future, Any, Any, Any] | None = future, function, args, kwargs
        self.is_taken = False

    def run(self) -> None:
        begin_step()
        self._write_cell(_STATE)
        work, self.work = self.work, None
        if not work:
            return
        self.is_taken = True
        future, function, args, kwargs = work
        if not future._start():
            return
        try:
            result = calls.callee(Site.TARGET, function)(*args, **kwargs)
        except BaseException as error:
            if isinstance(error, AssertionError):
                futures.failed_checks[future] = error
            future.set_exception(error)
        else:
            future.set_result(result)


class _Queue(Channel):
    def __init__(self, pool: "ThreadPoolExecutor") -> None:
        super().__init__()
        self._pool = pool

    def _shown_name(self) -> str:
        return self._pool._shown_name()


class ThreadPoolExecutor(Primitive, _base.Executor):
    HIDDEN = frozenset({"_work_queue", "_threads", "_shutdown", "_shutdown_lock", "_broken"})

    def __init__(
        self,
        max_workers: int | None = None,
        thread_name_prefix: str = "",
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[object] = (),
    ) -> None:
        self._max_workers = _DEFAULT_WORKERS if max_workers is None else max_workers
        if self._max_workers <= 0:
            raise ValueError("max_workers must be greater than 0")
        if initializer is not None and not callable(initializer):
            raise TypeError("initializer must be a callable")
        self._thread_name_prefix = thread_name_prefix or f"ThreadPoolExecutor-{next(_serials)}"
        self._initializer, self._initargs = initializer, initargs
        self.__label = thread_name_prefix or "worker"
        self.__queue = _Queue(self)
        self.__tasks: list[_Task] = []
        self.__workers: list[Thread] = []
        self.__is_shut = self.__is_broken = self.__has_queued = self.__is_dismissed = False
        self.__is_anonymous = (
            not initializer and not scheduler.has_c() and vocabulary.lacks(_TELL_THREADS_APART)
        )

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._begin_step()
        self._read_cell(_STATE)
        _registry._read_cell(_STATE)
        if self.__is_broken:
            raise _broken()
        if self.__is_shut:
            raise RuntimeError("cannot schedule new futures after shutdown")
        if _registry.is_exiting:
            raise RuntimeError("cannot schedule new futures after interpreter shutdown")
        self._show_call("submit", fn, *args)
        future, queue = Future(), self.__queue
        future._task_name = getattr(fn, "__name__", "").strip("<>")
        self.__tasks.append(task := _Task(future, fn, args, kwargs))
        _registry.pools[self] = None
        queue._write_cell(TAIL)
        has_room = len(self.__workers) < self._max_workers
        if has_room and self.__is_anonymous:
            self.__hire(task)
            return future
        if has_room:
            queue._read_cell(HEAD)
            if queue._head <= queue._tail:  # nobody is idle
                self.__hire(None)
        if not self.__has_queued:
            self.__has_queued = True
            self._open_latch(_NO_LONGER_UNUSED)
        queue._deposit(task)
        return future

    def map(
        self,
        fn: Any,
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        buffersize: int | None = None,
    ) -> Iterator[Any]:
        if buffersize is not None and buffersize < 1:
            raise ValueError("buffersize must be None or > 0")
        rows = zip(*(hooks.iterate(Site.FUTURES, each) for each in iterables), strict=False)
        submitted = (self.submit(fn, *row) for row in rows)
        return futures.results_of(deque(islice(submitted, buffersize)), submitted, timeout)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._begin_step()
        self._show_call("shutdown")
        self._write_cell(_STATE)
        self.__is_shut = True
        dropped = self.__drain() if cancel_futures else []
        self._dismiss_workers()
        for future in dropped:
            future.cancel()
        if wait:
            self._join_workers()

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown(wait=True)

    def _usual_name(self) -> str:
        return "pool"

    def _dismiss_workers(self) -> None:
        self._write_cell(_STATE)
        if not self.__is_dismissed:
            self.__is_dismissed = True
            if self.__has_queued:
                for _ in self.__workers:
                    self.__queue._deposit(None)
            else:
                self._open_latch(_NO_LONGER_UNUSED)

    def _join_workers(self) -> None:
        for worker in self.__workers:
            worker.join()

    def __drain(self) -> list[Future]:
        """Workers take tasks in order, so all before one that has begun have left the queue."""
        dropped: list[Future] = []
        for task in reversed(self.__tasks):
            task._write_cell(_STATE)
            if task.is_taken:
                break
            if task.work:
                dropped.insert(0, task.work[0])
                task.work = None
        return dropped

    def __hire(self, first: _Task | None) -> None:
        name = f"{self._thread_name_prefix}_{len(self.__workers)}"
        self.__workers.append(worker := Thread(target=self.__work, args=(first,), name=name))
        worker._launch(self.__label)

    def __work(self, first: _Task | None) -> None:
        if self._initializer and not self.__initialize(self._initializer):
            return
        if first:
            first.run()
            self._await_latch(_NO_LONGER_UNUSED, about=_WORK)
        queue = self.__queue
        while self.__has_queued:
            number = queue._receive(NO_DEADLINE, _WORK)
            assert number is not None
            if not (task := queue._items.pop(number)):
                break
            task.run()

    def __initialize(self, initializer: Callable[..., object]) -> bool:
        try:
            calls.callee(Site.TARGET, initializer)(*self._initargs)
        except AssertionError:
            raise
        except BaseException:
            self._begin_step()
            self._write_cell(_STATE)
            self.__is_broken = True
            for future in self.__drain():
                future.set_exception(_broken())
            return False
        return True


def _broken() -> BrokenThreadPool:
    return BrokenThreadPool("A thread initializer failed, the thread pool is not usable anymore")


class _Registry(Primitive):
    def __init__(self) -> None:
        self.pools: dict[ThreadPoolExecutor, None] = {}
        self.is_exiting = False

    def join_at_exit(self) -> None:
        begin_step()
        self._write_cell(_STATE)
        self.is_exiting = True
        for pool in self.pools:
            pool._dismiss_workers()
        for pool in self.pools:
            pool._join_workers()
        for error in futures.failed_checks.values():
            fail_with(error)  # the real pool would lose it without a word


_registry = _Registry()
exits.before_joining.append(_registry.join_at_exit)
os.register_at_fork(after_in_child=_registry.pools.clear)


def adapt(package: ModuleType) -> None:
    for module in (package, _base):
        vars(module).update(Future=Future, wait=futures.wait, as_completed=futures.as_completed)
    thread = ModuleType(name := "concurrent.futures.thread")
    vars(thread).update(ThreadPoolExecutor=ThreadPoolExecutor, BrokenThreadPool=BrokenThreadPool)
    vars(package).update(ThreadPoolExecutor=ThreadPoolExecutor, thread=thread)
    sys.modules[name] = thread
