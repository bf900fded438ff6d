"""What a new get() must survive."""

import threading
from types import SimpleNamespace


class _Array:
    pass


class _NumPy:
    core = SimpleNamespace(ndarray=_Array)

    def major_version(self):
        return 1


def _call_from(lib, others):
    numpy = _NumPy()

    def check():
        assert lib.is_array(numpy, _Array()), "an array was not recognised"

    threads = [threading.Thread(target=check, name=name) for name in others]
    for thread in threads:
        thread.start()
    check()
    for thread in threads:
        thread.join()
    assert not lib.is_array(numpy, [1, 2]), "a list was taken for an array"
    lookups = lib.lookup_count()
    assert lookups == 1, f"lookup ran {lookups} times"


def one_caller(lib):
    """One thread calls twice. Both answers are right, and lookup runs once."""
    _call_from(lib, [])


def two_callers(lib):
    """Two threads make the first call together. Both answers are right, and lookup runs once."""
    _call_from(lib, ["loader"])
