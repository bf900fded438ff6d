"""Importing this does what every search would otherwise repeat. Workers are forked afterwards."""

import os
from contextlib import suppress

import kit.engine.python.shortcuts.threads  # noqa: F401
from kit.base.errors import KitError
from kit.engine.c.build import build_runtime
from kit.engine.c.scheduler import declare_functions
from kit.engine.python.loading import on_demand
from kit.engine.search import conclusions, tasks  # noqa: F401
from kit.engine.strategy.dpor import Dpor
from kit.program.users_code import is_users


def _forget_lost_build() -> None:
    """The cache can be emptied while a nursery lives."""
    if os.getppid() == _NURSERY and not _runtime.exists():
        build_runtime.cache_clear()


_NURSERY = os.getpid()
is_users(__file__)  # which finds where the libraries are
with suppress(KitError):  # the worker meets the same trouble, and can report it
    _runtime = build_runtime().path
    os.register_at_fork(after_in_child=_forget_lost_build)
    declare_functions(build_runtime())
    Dpor()
on_demand.set_first_tripwires()
