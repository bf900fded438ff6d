"""What the notebook asks of a worker that has no scheduler: many runs, or timed ones."""

import ctypes
import math
import time
from functools import partial
from typing import Any

from kit.base.errors import KitError
from kit.engine.python.loading.unpacking import unpack_natively
from kit.native.loading import loader
from kit.native.run import Ending, run_once
from kit.program.parcel import Parcel
from kit.worker.worker import run_in_worker

_MAX_HANGS = 3  # each costs the whole timeout

in_worker = partial(run_in_worker, preload=__name__)


def run_many(parcel: Parcel, runs: int, timeout: float, hold_gil: bool) -> list[Ending]:
    scenario, built = unpack_natively(parcel)
    load = loader(built, hold_gil, needs_main=scenario is None) if built else None

    def program() -> None:
        # Loaded in the fork, because the library's constructors are part of the run.
        (scenario or _call_main)(*([load()] if load else []))

    endings: list[Ending] = []
    hangs = 0
    while len(endings) < runs and hangs < _MAX_HANGS:
        endings.append(run_once(program, timeout, read_stacks=not hangs))
        hangs += endings[-1].kind == "hung"
        if endings[-1].is_over_limit:
            break
    return endings


def _call_main(lib: Any) -> None:
    main = lib.main
    main.argtypes = None  # so that either form can be called
    raise SystemExit(main(1, (ctypes.c_char_p * 2)(b"program", None)))


def take_samples(
    parcel: Parcel, timed: bool, repeats: int, timeout: float, hold_gil: bool
) -> dict[str, list[float]]:
    workload, libraries = unpack_natively(parcel)
    loaders = {name: loader(built, hold_gil) for name, built in libraries.items()}

    def sample(name: str) -> float | None:
        lib = loaders[name]()
        start = time.perf_counter()
        figure = workload(lib)
        if timed:
            return time.perf_counter() - start
        return float(figure) if isinstance(figure, int | float) else None

    names = list(libraries)
    figures: dict[str, list[float]] = {name: [] for name in names}
    for repeat in range(repeats):
        # Interleaved, and with a new leader each round, so that drift falls on every variant alike.
        leader = repeat % len(names)
        for name in names[leader:] + names[:leader]:
            ending = run_once(partial(sample, name), timeout)
            if ending.kind == "hung":
                raise KitError(f"The workload was still running on {name} after {timeout:g} s.")
            if ending.kind == "failed":
                raise KitError(f"The workload failed on {name}: {ending.message}")
            if not isinstance(ending.value, float) or not math.isfinite(ending.value):
                wanted = "return" if timed else "return a finite number, as `unit` requires,"
                raise KitError(f"The workload did not {wanted} on {name}.")
            figures[name].append(ending.value)
    return figures
