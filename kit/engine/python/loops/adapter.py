"""Fits asyncio to the scheduler. Its own source runs, and is searched like any library's.

Ready callbacks keep their order. What the search chooses is which timers are due on each turn
(timers.py), and where the callbacks of other threads land in the queue (ready.py).
"""

import sys
from types import SimpleNamespace
from typing import Any

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.python.access import lifetimes, notes
from kit.engine.python.loading import on_demand
from kit.engine.python.loops import lanes, tasks, telling
from kit.engine.python.loops.timers import Jittered
from kit.engine.python.loops.turns import Turns
from kit.engine.python.loops.wrapping import Function, around
from kit.engine.python.shortcuts.shortcut import hash_by_age
from kit.engine.python.signals import checks
from kit.engine.python.stdlib import clock
from kit.engine.python.stdlib.primitives import Vague

_TURNS = "__turns__"  # an attribute of each loop
_IN_EVERY_RUN = """
    base_events base_futures coroutines events futures runners selector_events tasks unix_events
"""

_left_open: set[int] = set()  # the descriptors that a loop was still watching when it was closed


def adapt(asyncio: Any) -> None:
    on_demand.together += (getattr(asyncio, name).__file__ for name in _IN_EVERY_RUN.split())
    lifetimes.may_go_unpinned = True
    hash_by_age(asyncio.BaseEventLoop)
    tasks.adapt(asyncio)
    _adapt_running(asyncio)
    _adapt_waking(asyncio)
    _adapt_time(asyncio)
    _adapt_closing(asyncio)
    telling.adapt(asyncio)
    asyncio.events._init_event_loop_policy()  # or its lock would open each trace


def _turns(loop: Any) -> Turns:
    if _TURNS not in vars(loop):
        not_modelled("an event loop that has no selector")
    turns: Turns = vars(loop)[_TURNS]
    return turns


def _adapt_running(asyncio: Any) -> None:
    selecting = asyncio.selector_events.BaseSelectorEventLoop

    @around(selecting, "__init__")
    def create(real: Function, loop: Any, selector: object = None) -> None:
        with lanes.Within(loop):
            real(loop, selector)
        turns = vars(loop)[_TURNS] = Turns(loop)
        loop._ready, loop._selector.select = turns.ready, turns.select

    @around(asyncio.BaseEventLoop, "run_forever")
    def run(real: Function, loop: Any) -> None:
        turns = _turns(loop)
        if getattr(loop.time, "__func__", None) is not _time:
            not_modelled("an event loop with a clock of its own")
        if loop.is_running() or asyncio._get_running_loop():
            real(loop)  # which refuses
        scheduler.note_event_loop()
        turns.ready.runner = scheduler.current_thread()
        with lanes.Within(loop):
            real(loop)

    @around(asyncio.BaseEventLoop, "run_until_complete")
    def run_until_complete(real: Function, loop: Any, future: Any) -> object:
        lanes.note_awaited_by_thread(future if isinstance(future, asyncio.Future) else None)
        return real(loop, future)

    @around(selecting, "_process_events")
    def take_events(real: Function, loop: Any, events: list[Any]) -> None:
        if events:
            real(loop, events)
        _turns(loop).add_due_timers()


def _adapt_waking(asyncio: Any) -> None:
    @around(asyncio.BaseEventLoop, "call_soon_threadsafe")
    def hand_over(real: Function, loop: Any, /, *args: object, **kwargs: object) -> object:
        callers = _turns(loop).ready.safe_callers
        callers.add(thread := scheduler.current_thread())
        try:
            return real(loop, *args, **kwargs)
        finally:
            callers.discard(thread)

    selecting = asyncio.selector_events.BaseSelectorEventLoop
    make_socket_pair, selecting._make_self_pipe = selecting._make_self_pipe, lambda loop: None

    def after_socket_pair(real: Function, loop: Any, /, *args: object) -> object:
        """A loop needs none until it waits in its selector. Sockets make a search slower."""
        if not (turns := _turns(loop)).has_socket_pair:
            turns.has_socket_pair = True
            with lanes.Within(lanes.NOBODY):
                make_socket_pair(loop)
        return real(loop, *args)

    around(selecting, "_add_reader")(after_socket_pair)
    around(selecting, "_add_writer")(after_socket_pair)
    around(asyncio.SelectorEventLoop, "add_signal_handler")(after_socket_pair)

    @around(selecting, "_close_self_pipe")
    def close_socket_pair(real: Function, loop: Any) -> None:
        if _turns(loop).has_socket_pair:
            real(loop)

    @around(selecting, "_write_to_self")
    def wake(real: Function, loop: Any) -> None:
        if _turns(loop).ready.needs_byte():
            real(loop)


def _time(loop: Any) -> float:
    """A reading of the program's own is like any other. asyncio's are part of its books."""
    caller = sys._getframe(1)
    while caller.f_back and caller.f_code.co_filename == checks.__file__:  # it wraps each call
        caller = caller.f_back
    if not notes.is_asyncios(caller):
        return clock.seconds()
    if caller.f_code.co_name == "_run_once":
        return 0.0  # so it finds no timer due by itself
    return _turns(loop).timers.read()


def _adapt_time(asyncio: Any) -> None:
    asyncio.BaseEventLoop.time = _time

    @around(asyncio.Timeout, "reschedule")
    def reschedule(real: Function, timeout: Any, when: float | None) -> None:
        if type(when) in (int, float) and (loop := asyncio._get_running_loop()):
            _turns(loop).timers.may_pass(when)  # type: ignore[arg-type]
        real(timeout, when)

    @around(asyncio.tasks, "sleep")
    async def sleep(real: Function, delay: Any, result: object = None) -> object:
        if isinstance(delay, Vague):
            lanes.note_sleep(delay.as_duration())
            delay = Jittered.of(delay)
        elif type(delay) in (int, float) and delay == delay:
            lanes.note_sleep(delay)
            task = tasks.running()
            if task and delay < lanes.NEVER and _turns(task._loop).sleep_alone(task, delay):
                return result
        return await real(delay, result)

    asyncio.sleep = asyncio.tasks.sleep


def _is_writer_spent(writer: Any) -> bool:
    return vars(writer._transport).get("_closing") is True or writer._loop._closed is True


def _is_socket_spent(socket: Any) -> bool:
    return socket._number < 0 or socket._number in _left_open


def _adapt_closing(asyncio: Any) -> None:
    """These finalizers warn of what was left open, and these weak containers only keep books."""
    del asyncio.BaseEventLoop.__del__, asyncio.selector_events._SelectorTransport.__del__
    lifetimes.is_spent[asyncio.StreamWriter] = _is_writer_spent
    lifetimes.is_spent[sys.modules["socket"].socket] = _is_socket_spent
    asyncio.selector_events.weakref = SimpleNamespace(WeakValueDictionary=dict)

    @around(asyncio.selector_events.BaseSelectorEventLoop, "close")
    def close(real: Function, loop: Any) -> None:
        if loop._selector and not loop.is_running():
            _left_open.update(loop._selector._fd_to_key)
        with lanes.Within(loop):
            real(loop)

    @around(asyncio.Server, "__init__")
    def serve(real: Function, server: Any, *args: object, **kwargs: object) -> None:
        real(server, *args, **kwargs)
        if hasattr(server, "_clients"):  # from Python 3.13
            server._clients = set()

    @around(asyncio.BaseEventLoop, "run_in_executor")
    def offload(real: Function, loop: Any, executor: object, /, *args: object) -> object:
        future = real(loop, executor, *args)
        if executor is None:
            _turns(loop).offloaded.append(future)
        return future

    # Were this limit to run out, asyncio's own clean-up could fail, whatever the program does.
    asyncio.constants.THREAD_JOIN_TIMEOUT = None

    @around(asyncio.BaseEventLoop, "shutdown_default_executor")
    async def shut_down(real: Function, loop: Any, timeout: float | None = None) -> None:
        """The source starts a thread to wait for the workers. Idle ones need none."""
        if loop._default_executor is None or not _turns(loop).has_nothing_left():
            await real(loop, timeout)
        else:
            loop._executor_shutdown_called = True
            loop._default_executor.shutdown(wait=True)
