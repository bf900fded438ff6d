"""What a fix of the thread pool must survive. The loader is that of Windows."""

import ctypes
import threading

import kit


def _run(lib, model):
    threads = lib.get_thread_count()
    assert threads == 2, f"a model must still run on 2 threads, not on {threads}"
    answer = lib.run(model)
    assert answer == 1 + 4 + 9, f"the model answered {answer}"


def _use(lib):
    model = lib.load_model()
    _run(lib, model)
    lib.free_model(model)


def _shut_down(lib):
    if hasattr(lib, "_unsafe_destroy_threadpool"):
        lib._unsafe_destroy_threadpool()


def _unload(lib):
    _shut_down(lib)
    kit.process.unload(lib, loader="windows")


def unload(lib):
    """The host runs a model, frees it, and unloads the library."""
    _use(lib)
    _unload(lib)


def process_exit(lib):
    """The process exits with a model still loaded, and with no call to warn the library."""
    _run(lib, lib.load_model())
    kit.process.exit(kill_threads=True)


def never_used(lib):
    """The host unloads the library without having loaded a model."""
    _unload(lib)


def nothing_leaks(lib):
    """Two models are loaded and freed. Only the pool may be left, and only until the unload."""
    blocks, unloads = ctypes.c_int(), ctypes.c_int()
    lib.count_blocks(ctypes.byref(blocks), ctypes.byref(unloads))
    for model in (lib.load_model(), lib.load_model()):
        lib.free_model(model)
    assert blocks.value <= 1, f"{blocks.value} blocks of memory are in use, and no model is loaded"
    _unload(lib)
    if unloads.value:
        assert blocks.value <= 0, "the library was unloaded, and left memory behind"


def shut_down_twice(lib):
    """The host makes its shutdown call twice, if the library has one."""
    lib.free_model(lib.load_model())
    _shut_down(lib)
    _unload(lib)


def pool_is_resized(lib):
    """The host resizes the pool while a model is loaded. There must still be only one pool."""
    model = lib.load_model()
    lib._unsafe_reset_threadpool(1)
    lib.free_model(model)
    _unload(lib)


def pool_is_watched(lib):
    """Another thread looks at the pool, under its mutex, while the host finishes with it."""
    watcher = threading.Thread(target=lib.threads_in_pool, name="watcher")
    watcher.start()
    lib.free_model(lib.load_model())
    _shut_down(lib)
    watcher.join()
    kit.process.unload(lib, loader="windows")


def several_models(lib):
    """One model outlives another, and a third is loaded when both have been freed."""
    first, second = lib.load_model(), lib.load_model()
    lib.free_model(first)
    _run(lib, second)
    lib.free_model(second)
    _use(lib)
    _unload(lib)


def two_clients(lib):
    """Two threads load and free models at the same time, and one of them runs its model."""
    client = threading.Thread(target=_use, args=(lib,), name="client")
    client.start()
    lib.free_model(lib.load_model())
    client.join()
    _unload(lib)
