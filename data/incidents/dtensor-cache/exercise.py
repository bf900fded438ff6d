"""What a fix of the sharding cache must survive."""

import threading
import weakref


class _Sharding:
    """It has no finalizer, so freeing it runs no Python code."""

    def __init__(self, op):
        self.op = op


def _use(lib):
    """One operation. The weak reference to its answer dies when the cache lets go of it."""
    return weakref.ref(lib.dispatch("matmul", _Sharding))


def _start(target):
    thread = threading.Thread(target=target, name="worker")
    thread.start()
    return thread


def one_thread(lib):
    """An operation, a clear and another operation, which must not get the stale answer."""
    rules = {"matmul": "by rows"}
    assert lib.dispatch("matmul", rules.get) == "by rows"
    del rules["matmul"]
    lib.clear_DTensor_cache()
    assert lib.dispatch("matmul", rules.get) is None, "stale answer"


def still_a_cache(lib):
    """Answers are kept until the next clear, which frees them. So does the unload."""
    for _ in range(3):
        answer = _use(lib)
        assert answer() is not None, "the answer was not cached"
        assert lib.dispatch("matmul", _Sharding) is answer(), "the cached answer was not used"
        lib.clear_DTensor_cache()
        assert answer() is None, "the clear did not free the cached answer"
        lib.clear_DTensor_cache()
    answer = _use(lib)
    lib.cleanup_thread_local_caches()
    assert answer() is None, "the unload did not free the cache"


def _worker_ends(lib, *calls):
    answers = []

    def work():
        for call in calls:
            if call == "use":
                answers.append(_use(lib))
            else:
                lib.clear_DTensor_cache()

    worker = _start(work)
    own = _use(lib)
    worker.join()
    assert all(answer() is None for answer in answers), "the worker's cache outlived the worker"
    assert own() is not None, "the worker emptied main's cache"
    lib.cleanup_thread_local_caches()
    assert own() is None, "the unload did not free main's cache"


def worker_rebuilds(lib):
    """A worker uses, clears, uses and ends. Its cache goes with it, and main's stays."""
    _worker_ends(lib, "use", "clear", "use")


def worker_clears_first(lib):
    """A worker clears before its first operation, and ends after it."""
    _worker_ends(lib, "clear", "use")


def worker_clears_last(lib):
    """A worker ends just after a clear. The unload must not look for its cache."""
    _worker_ends(lib, "use", "clear")


def unload_first(lib):
    """The unload frees the cache of a worker that has cleared it once, and that ends later."""
    answers = []
    used, unloaded = threading.Event(), threading.Event()

    def work():
        _use(lib)
        lib.clear_DTensor_cache()
        answers.append(_use(lib))
        used.set()
        unloaded.wait()

    worker = _start(work)
    used.wait()
    lib.cleanup_thread_local_caches()
    assert answers[0]() is None, "the unload did not free the worker's cache"
    unloaded.set()
    worker.join()
