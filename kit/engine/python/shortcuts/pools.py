"""The shortcut for `ThreadPoolExecutor`, and the adapter of `concurrent.futures`.

Workers are interchangeable until a task asks which thread it is on. So for most programs each of
the first tasks simply gets a worker of its own, which leaves no order to try.
"""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import _base, thread
from itertools import count
from types import SimpleNamespace
from typing import Any

from kit.engine.c.scheduler import need, scheduler, uses
from kit.engine.protocol.exchange import DO_NOT_WAIT, NO_DEADLINE, Feature
from kit.engine.python.access import calls, hooks, identity
from kit.engine.python.access.failures import fail_with
from kit.engine.python.access.sharing import Site
from kit.engine.python.shortcuts import futures
from kit.engine.python.shortcuts.futures import Future
from kit.engine.python.shortcuts.shortcut import Shortcut, hash_by_age
from kit.engine.python.shortcuts.threads import Thread
from kit.engine.python.stdlib import process
from kit.engine.python.stdlib.primitives import (
    Primitive,
    begin_step,
    choose,
    do_nothing_in,
    subject,
)
from kit.engine.python.stdlib.simple_queue import HEAD, TAIL, Channel
from kit.program.modules.primitives import SPARE_WORKERS, USUAL_WORKERS

_STATE, _IDLE = range(2)  # cells
_NO_LONGER_UNUSED = 0  # a latch: the queue has had a task, or never will
_WORK = subject("work from {}")

_serials = count()


class _Task(Primitive):
    def __init__(self, future: Future, function: Any, args: Any, kwargs: Any) -> None:
        self.work: tuple[Future, Any, Any, Any] | None = future, function, args, kwargs
        self.is_taken = False
        self.submitted_at = (me := scheduler.current_thread()), scheduler.time_seen(me)

    def run(self, pool: "ThreadPoolExecutor") -> None:
        begin_step()
        self._write_cell(_STATE)
        work, self.work = self.work, None
        if not work:
            return
        self.is_taken = True
        future, function, args, kwargs = work
        if not future._start():
            pool._note_end_of_task(has_waited=False)
            return
        waits = scheduler.long_waits()
        try:
            result = calls.callee(Site.TARGET, function)(*args, **kwargs)
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(result)
        if scheduler.holds_a_lock():
            identity.ask()
        pool._note_end_of_task(has_waited=scheduler.long_waits() != waits)


class _Queue(Channel):
    def __init__(self, pool: "ThreadPoolExecutor") -> None:
        super().__init__()
        self._pool = pool

    def _shown_name(self) -> str:
        return self._pool._shown_name()


class ThreadPoolExecutor(Shortcut, _base.Executor):
    SOURCE = Feature.POOL
    OVERRIDABLE = frozenset({"submit", "map", "shutdown", "__enter__", "__exit__"})

    def __init__(
        self,
        max_workers: int | None = None,
        thread_name_prefix: str = "",
        initializer: object = None,
        initargs: object = (),
    ) -> None:
        self._max_workers = USUAL_WORKERS if max_workers is None else max_workers
        if self._max_workers <= 0 or initializer is not None or uses(Feature.THREAD):
            self._give_way()
        self._thread_name_prefix = thread_name_prefix or f"ThreadPoolExecutor-{next(_serials)}"
        self.__size = max_workers
        self.__label = thread_name_prefix or "worker"
        self.__queue = _Queue(self)
        self.__tasks: list[_Task] = []
        self.__workers: list[Thread] = []
        self.__is_shut = self.__has_queued = self.__is_dismissed = self.__has_waited = False
        self.__is_anonymous = not (
            scheduler.has_c() or uses(Feature.WORKERS) or uses(Feature.IDLE_COUNT)
        )
        self.__idle_count = 0
        self.__sure_to_precede_any_end = sys.maxsize  # how many of the submits are

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._begin_step()
        if not self.__size and len(self.__workers) > SPARE_WORKERS:  # only now does it matter
            self.__size = process.count_processors() + SPARE_WORKERS
            self._begin_step()
        self._read_cell(_STATE)
        _registry._read_cell(_STATE)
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
        has_room = not self.__size or len(self.__workers) < self.__size
        if has_room and self.__may_leave_worker_out() and scheduler.leaves_pool_short():
            has_room = self.__is_anonymous = False
        if has_room and self.__is_anonymous:
            self.__hire(task)
            future._runner = self.__newest_worker
            return future
        if has_room and not self.__claim_idle_worker():
            self.__hire(None)
        if self._max_workers == 1:
            future._runner = self.__newest_worker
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
        **newer: object,
    ) -> Iterator[Any]:
        if newer:
            self._give_way()
        deadline = futures.Deadline(timeout)
        rows = zip(*(hooks.iterate(Site.FUTURES, each) for each in iterables), strict=False)
        return futures.results_of(deque(self.submit(fn, *row) for row in rows), deadline)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._begin_step()
        self._show_call("shutdown")
        self._write_cell(_STATE)
        self.__is_shut = True
        dropped = self.__drain() if cancel_futures else []
        self._dismiss_workers()
        for future in dropped:
            future.cancel()
            if future._callbacks:
                self._give_way()  # the source calls them with the pool's lock held
        if wait:
            self._join_workers()

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown(wait=True)

    def _usual_name(self) -> str:
        return "pool"

    def _note_end_of_task(self, *, has_waited: bool) -> None:
        moments = (task.submitted_at for task in self.__tasks)
        preceding = sum(scheduler.time_seen(thread) >= time for thread, time in moments)
        self.__sure_to_precede_any_end = min(self.__sure_to_precede_any_end, preceding)
        self.__has_waited |= has_waited
        self._ask_if_short()

    def _ask_if_short(self) -> None:
        """The source can count a busy worker as idle, and so start one too few.

        That takes two workers with room for a third, and three submits after some task has ended.
        It only matters if tasks wait for something.
        """
        hired = self.__sure_to_precede_any_end
        may_be_short = len(self.__tasks) - hired >= 3 and hired < self._max_workers
        matters = self.__has_waited or scheduler.has_slow_lock()
        if self._max_workers >= 3 and may_be_short and matters:
            need(Feature.SHORT_POOL)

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
        self._ask_if_short()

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

    def __may_leave_worker_out(self) -> bool:
        """Most programs pass even so, and that is much quicker to try than the count itself."""
        is_asked = uses(Feature.SHORT_POOL) and not uses(Feature.IDLE_COUNT)
        return is_asked and len(self.__workers) >= 2

    def __claim_idle_worker(self) -> bool:
        if not uses(Feature.IDLE_COUNT):
            self.__queue._read_cell(HEAD)
            return self.__queue._head > self.__queue._tail
        self._write_cell(_IDLE)
        is_counted = self.__idle_count > 0
        self.__idle_count -= is_counted
        return is_counted

    def __may_hire(self) -> bool:
        self._begin_step()
        self._read_cell(_IDLE)
        return len(self.__workers) != self.__size

    def __take_next(self) -> int | None:
        if uses(Feature.IDLE_COUNT) and self.__may_hire():
            if (number := self.__queue._receive(DO_NOT_WAIT)) is not None:
                return number
            self._begin_step()
            self._read_cell(_IDLE)  # workers may add to it in any order
            self.__idle_count += 1
        return self.__queue._receive(NO_DEADLINE, _WORK)

    def __hire(self, first: _Task | None) -> None:
        name = f"{self._thread_name_prefix}_{len(self.__workers)}"
        self.__workers.append(worker := Thread(target=self.__work, args=(first,), name=name))
        worker._is_quick_worker = True
        self.__newest_worker = worker._launch(self.__label)

    def __work(self, first: _Task | None) -> None:
        if first:
            identity.interchangeable.add(scheduler.current_thread())
            first.run(self)
            self._await_latch(_NO_LONGER_UNUSED, about=_WORK)
        queue = self.__queue
        while self.__has_queued:
            number = self.__take_next()
            assert number is not None
            if not (task := queue._items.pop(number)):
                break
            task.run(self)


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


_registry = _Registry()


def _fail_for_lost_checks() -> None:
    for error in futures.failed_checks.values():
        fail_with(error)  # the real pool would lose it without a word


def _fail_in_callback(*message: object, **options: object) -> None:
    fail_with(sys.exception() or RuntimeError(*message))


def _fail_if_check(*message: object, **options: object) -> None:
    if isinstance(error := sys.exception(), AssertionError):
        fail_with(error)


def adapt(package: Any) -> None:
    threading = sys.modules["threading"]
    threading._threading_atexits.insert(0, _fail_for_lost_checks)
    # The source would only log these failures.
    vars(_base).update(
        LOGGER=SimpleNamespace(exception=_fail_in_callback, critical=_fail_if_check),
        time=SimpleNamespace(monotonic=futures.start_of_deadline),
    )
    if uses(Feature.FUTURES):
        _adapt_source(_base)
        return
    Future._stand_for(_base.Future(), shares=("_result", "_exception"))
    for module in (package, _base):
        vars(module).update(Future=Future, wait=futures.wait, as_completed=futures.as_completed)
    if uses(Feature.POOL):
        return
    shared = ("_max_workers", "_thread_name_prefix")
    ThreadPoolExecutor._stand_for(thread.ThreadPoolExecutor(1, "sample"), shares=shared)
    do_nothing_in(thread._python_exit)
    threading._register_atexit(_registry.join_at_exit)
    os.register_at_fork(after_in_child=_registry.pools.clear)
    for module in (package, thread):
        vars(module).update(ThreadPoolExecutor=ThreadPoolExecutor)


def _adapt_source(base: Any) -> None:
    """Keeps the failures that a real Future would lose, and tries each order of a set."""
    future = base.Future
    set_exception, exception = future.set_exception, future.exception
    get_result, yield_finished = future._Future__get_result, base._yield_finished_futures

    def keep_check(self: object, exception: BaseException | None) -> None:
        if isinstance(exception, AssertionError):
            futures.failed_checks[self] = exception
        set_exception(self, exception)

    def hand_over_exception(self: object, timeout: float | None = None) -> object:
        error = exception(self, timeout)
        futures.failed_checks.pop(self, None)
        return error

    def hand_over_result(self: object) -> object:
        futures.failed_checks.pop(self, None)
        try:
            return get_result(self)
        finally:
            del self  # or the exception and this frame would keep each other alive

    def in_any_order(done: list[object], waiter: Any, ref_collect: tuple[object, ...]) -> object:
        if len(ref_collect) == 1:  # those that were done from the start
            for last in range(len(done) - 1, 0, -1):
                other = choose(last + 1)
                done[last], done[other] = done[other], done[last]
        return yield_finished(done, waiter, ref_collect)

    future.set_exception, future.exception = keep_check, hand_over_exception
    future._Future__get_result, base._yield_finished_futures = hand_over_result, in_any_order
    hash_by_age(future)
