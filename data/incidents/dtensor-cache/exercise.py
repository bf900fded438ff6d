"""What a fix of the sharding cache must survive."""

import threading
import weakref

# A set can be weakly referenced, and making or freeing one runs no Python code.
_Sharding = set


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


def dict_is_shared(lib):
    """Other extensions keep things in the thread's state dict, and a clear must leave those."""
    lib.state_dict()["another extension"] = "its state"
    _use(lib)
    lib.clear_DTensor_cache()
    _use(lib)
    assert "another extension" in lib.state_dict(), "another extension's state was thrown away"


def _start_calls(lib, *calls):
    """A worker that makes these calls and ends, and the list that its answers go to."""
    answers = []

    def work():
        for call in calls:
            if call == "use":
                answers.append(_use(lib))
            else:
                lib.clear_DTensor_cache()

    return _start(work), answers


def _join_and_unload(lib, own, worker, answers):
    worker.join()
    assert all(answer() is None for answer in answers), "the worker's cache outlived the worker"
    assert own() is not None, "the worker emptied main's cache"
    lib.cleanup_thread_local_caches()
    assert own() is None, "the unload did not free main's cache"


def worker_clears_first(lib):
    """A worker clears before its first operation, and ends after it."""
    own = _use(lib)
    _join_and_unload(lib, own, *_start_calls(lib, "clear", "use"))


def worker_clears_last(lib):
    """A worker ends just after a clear. The unload must not look for its cache."""
    own = _use(lib)
    _join_and_unload(lib, own, *_start_calls(lib, "use", "clear"))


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


def registry_is_busy(lib):
    """A worker uses, clears, uses and ends, while a thread with no GIL reads the registry."""
    lib.start_reader()
    worker, answers = _start_calls(lib, "use", "clear", "use")
    worker.join()
    lib.join_reader()
    assert answers[-1]() is None, "the worker's cache outlived the worker"
    assert lib.registered_caches() == 0, "the registry still points into a thread that has ended"


def worker_rebuilds(lib):
    """A worker uses, clears, uses and ends. Its cache goes with it, and main's stays."""
    worker, answers = _start_calls(lib, "use", "clear", "use")
    _join_and_unload(lib, _use(lib), worker, answers)
