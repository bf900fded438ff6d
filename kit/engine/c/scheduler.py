"""The C scheduler's functions, as the Python side of an execution calls them."""

import ctypes
from typing import TYPE_CHECKING, Any, NoReturn

from kit.engine.c.build import build_runtime
from kit.engine.protocol.exchange import Exchange, name_hash
from kit.program.debuginfo.prototypes import declare

MAIN_THREAD = "main"

# These run the snippet's code, or fork, so the GIL has to be free.
_WITHOUT_GIL = ("kit_serve", "kit_run_constructors", "kit_run_main", "kit_unload", "kit_exit")


class _Scheduler:
    """`scheduler.sleep` is the C function `kit_sleep`, once `attach` has run."""

    is_executing = False  # false while the fork server imports the user's modules
    keeps_journal = False

    if TYPE_CHECKING:  # a real one would slow every look-up down

        def __getattr__(self, name: str) -> Any: ...


scheduler = _Scheduler()


def attach(exchange: Exchange) -> None:
    runtime = build_runtime()
    with_gil, without_gil = ctypes.PyDLL(str(runtime.path)), ctypes.CDLL(str(runtime.path))
    for name in runtime.debug_info.exports:
        if name.startswith("kit_"):
            function = (without_gil if name in _WITHOUT_GIL else with_gil)[name]
            declare(function, name, runtime.debug_info)
            setattr(scheduler, name.removeprefix("kit_"), function)
    size = scheduler.attach(ctypes.addressof(exchange), name_hash(MAIN_THREAD))
    if size != ctypes.sizeof(exchange):
        raise RuntimeError("exchange.py does not match c/exchange.h")


def not_modelled(what: str) -> NoReturn:
    scheduler.give_up(f"used {what}, which the model does not cover".encode(errors="replace"))
    raise AssertionError("unreachable")


def nanoseconds(seconds: float) -> int:
    return int(min(seconds, 1e9) * 1e9)
