"""For scenarios in a test's module. Each search would import pytest, which takes longer than it."""

import importlib
import sys
from contextlib import suppress

import kit.engine.search.preload  # noqa: F401
from kit.engine.python.loading import on_demand

_before = set(sys.modules)
with suppress(ImportError):  # only the caller's own path may lead to it
    importlib.import_module("pytest")
# These have the real `threading`, `time` and `random`, so a program must get copies of its own.
for _name in sys.modules.keys() - _before:
    if _name.partition(".")[0] in sys.stdlib_module_names:
        _package, _, _member = _name.rpartition(".")
        del sys.modules[_name]
        if _package in _before:
            delattr(sys.modules[_package], _member)
on_demand.set_first_tripwires()
