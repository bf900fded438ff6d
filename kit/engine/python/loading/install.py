"""Puts the stand-ins where the user's code will find them."""

import _socket
import _thread
import atexit
import builtins
import ctypes
import gc
import os
import select
import sys
import time
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from kit.engine.c.scheduler import not_modelled, scheduler, uses
from kit.engine.protocol.exchange import Feature
from kit.engine.python.access import (
    built_ins,
    collector,
    extensions,
    hooks,
    lifetimes,
    pins,
    sharing,
    usage,
)
from kit.engine.python.access.failures import fail_with
from kit.engine.python.descriptors import files, pipes, polling, sockets
from kit.engine.python.inputs import set_orders
from kit.engine.python.loading import generated, imports, on_demand, sources, wishes
from kit.engine.python.loading.script import ScriptRunner
from kit.engine.python.loops import (
    accelerator,
    resuming,  # noqa: F401
)
from kit.engine.python.rewrite.rewriter import HOOKS
from kit.engine.python.shortcuts import unseen
from kit.engine.python.signals import calls as signals
from kit.engine.python.stdlib import (
    by_hand,  # noqa: F401
    clock,
    exits,
    primitives,
    process,
    threads,
    tokens,
)
from kit.program.users_code import is_users_module

_CALLED_OFTEN = """
    enter point current_thread moves_made loop_head begin_access
    begin_step use_cell is_latch_open open_latch await_latch take_lock release_lock
    is_locked drop_lock await_free join join_queue await_signal signal is_set await_event
    take_permit create_counter sleep vary take_briefly release_briefly has_scratch forget_object
    let_go last_site use_life forget_life optional_point time_seen is_daemon
    hold_sight add_to_sight create_plain_lock begin_adding end_adding
"""
_GIVE_OBJECTS = ("as_built_in", "make_use", "make_member_of", "let_go", "unreachable")
_FRAMES_PER_CALL = 5  # hooks can put this many between two of the user's


def install(user_modules: dict[str, str | None], atomic: Collection[str]) -> None:
    """Comes before the program is loaded. The user vouches for the modules in `atomic`."""
    extensions.vouched += atomic
    if not on_demand.is_ready():
        on_demand.set_first_tripwires()
    _call_scheduler_directly()
    sharing.attach()
    lifetimes.matter = uses(Feature.FINALIZERS) or pins.c_counts_references
    collector.is_searched = uses(Feature.CYCLES)
    set_orders.are_searched = uses(Feature.HASHES)
    sys.setrecursionlimit(_FRAMES_PER_CALL * sys.getrecursionlimit())
    setattr(builtins, HOOKS, hooks)
    _disown_finalizers()
    os.register_at_fork(after_in_child=on_demand.note_process)
    if sys.version_info >= (3, 13):
        os.register_at_fork(before=scheduler.approach_fork)
    for module, stand_ins in _stand_ins().items():
        for name, stand_in in stand_ins.items():
            built_ins.replace(getattr(module, name), stand_in)
        if module not in (os, gc):  # a library may call these while it is imported, with no hooks
            sys.modules[module.__name__] = primitives.copy_of(module, **stand_ins)
    pipes.install()
    files.install()
    for handler in (threads.forget_others, primitives.suspect_inherited):
        os.register_at_fork(after_in_child=handler)
    signals.install()
    accelerator.put_in_place()
    imports.take_over(user_modules, is_scheduled=True)
    sys.stdout = sys.stderr = _Output()
    sys.unraisablehook = lambda raised: fail_with(raised.exc_value or raised.exc_type())


@contextmanager
def loading() -> Iterator[None]:
    """Within it, the libraries run as they are. Each time, it goes on from where it stopped."""
    on_demand.take_out_hooks()
    with generated.keeping_texts():
        yield
    imports.note_environment()
    gc.collect()
    new = gc.get_objects()
    extensions.survey(list(sys.modules.items()))
    on_demand.set_tripwires(new)
    sources.unseen.update(unseen.functions())
    on_demand.put_in_hooks()
    on_demand.listen(sharing.interrupt_built_in, sharing.return_to_built_in)
    modules = {kind: vars(kind).get("__module__") for kind in set(map(type, new))}
    kinds = {k for k, name in modules.items() if type(name) is str and is_users_module(name)}
    mortal = [each for each in new if type(each) in kinds and lifetimes.is_watched(each)]
    for each in mortal:
        lifetimes.watch(each)
    if not mortal:
        gc.freeze()  # so the collector need look only at what an execution makes


def grant(granted: Iterable[wishes.Wish], scripts: list[ScriptRunner]) -> None:
    for wish in granted:
        match wish:
            case wishes.Import():
                imports.import_ahead(wish)
            case wishes.Prelude(line):
                scripts[0].run_ahead(line)
            case wishes.Rewrite(path):
                on_demand.want(path)


def _disown_finalizers() -> None:
    """What the kit has left to be done at exit is not the program's."""
    finalize: Any = weakref.finalize
    finalize._registry.clear()
    finalize._registered_with_atexit = False


def _call_scheduler_directly() -> None:
    """See c/cpython/built_ins.c."""
    for name in _GIVE_OBJECTS:
        getattr(scheduler, name).restype = ctypes.py_object
    vars(scheduler)["member_of"] = scheduler.make_member_of()
    results = [None, ctypes.c_bool, ctypes.c_uint64, ctypes.py_object]
    for name in _CALLED_OFTEN.split():
        function = getattr(scheduler, name)
        address = ctypes.cast(function, ctypes.c_void_p).value
        setattr(scheduler, name, scheduler.as_built_in(address, results.index(function.restype)))


def _stand_ins() -> dict[Any, dict[str, Callable[..., object]]]:
    """By module, for the functions that are written in C and involve other threads or the world."""
    return {
        time: clock.STAND_INS,
        _thread: threads.STAND_INS,
        _socket: sockets.STAND_INS,
        select: polling.STAND_INS,
        atexit: {"register": exits.register, "unregister": exits.unregister},
        gc: {
            "collect": collector.collect,
            "disable": lambda: collector.set_enabled(False),
            "enable": lambda: collector.set_enabled(True),
            "isenabled": collector.is_enabled,
        },
        os: {
            "_exit": process.exit_at_once,
            "cpu_count": process.count_processors,
            "sched_getaffinity": lambda process_id: set(range(process.count_processors())),
            "fork": process.fork_here,
            "getpid": process.own_id,
            "register_at_fork": process.register_at_fork,
            "urandom": tokens.urandom,
            "wait": process.wait,
            "waitpid": process.wait,
        },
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
