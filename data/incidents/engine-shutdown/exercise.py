"""What a fix of the engine's shutdown must survive."""

import os

import kit


def _train(lib):
    assert lib.backward(3) == 6


def _fork(lib, child):
    lib.use_python_engine()
    _train(lib)
    lib.keep_worker_asleep()
    kit.process.fork(child)


def fork(lib):
    """A forked child replaces the engine, starts a worker of its own, and exits at once."""
    _fork(lib, lambda: _train(lib))


def windows(lib):
    """Windows kills the sleeping worker, and then runs the destructor."""
    lib.use_windows_dll()
    _train(lib)
    lib.keep_worker_asleep()
    kit.process.exit(kill_threads=True)


def cpp_exit(lib):
    """A C++ program exits straight after its first backward pass."""
    _train(lib)
    kit.process.exit()


def python_exit_when_idle(lib):
    """Python exits and keeps the GIL, once the worker has gone to sleep."""
    lib.use_python_engine()
    _train(lib)
    lib.keep_worker_asleep()
    kit.process.exit(keep_gil=True)


def early_destruction(lib):
    """The engine is destroyed while the process goes on, and its worker must stop."""
    _train(lib)
    assert not lib.destroy_now(), "the worker was never told to stop"


def child_uses_the_device(lib):
    """A forked child needs an answer from a worker of its own."""

    def child():
        lib.backward_on_device(3)
        assert lib.device_gradient() == 6
        os._exit(0)  # `fork` covers the child's destructors

    _fork(lib, child)
