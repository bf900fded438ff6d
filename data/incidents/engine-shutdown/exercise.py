"""What a fix of the engine's shutdown must survive."""

import os

import kit


def _train(lib):
    assert lib.backward(3) == 6


def _destroy(lib):
    assert not lib.destroy_now(), "the worker was never told to stop"


def _fork(lib, child):
    lib.use_python_engine()
    _train(lib)
    lib.keep_worker_asleep()
    kit.process.fork(child)


def fork(lib):
    """A forked child replaces the engine, starts a worker of its own, and stops it at once."""

    def child():
        _train(lib)
        _destroy(lib)

    _fork(lib, child)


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
    _destroy(lib)


def device_task(lib):
    """The worker takes a task from the queue, and runs it on the engine."""
    lib.backward_on_device(4)
    assert lib.device_gradient() == 8
    assert lib.tasks_run() == 1, "the task did not go through the engine"


def worker_is_busy(lib):
    """The engine is destroyed just after the worker has taken a task from the queue."""
    lib.backward_on_device(3)
    lib.await_task_taken()
    _destroy(lib)


def child_frees_the_engine(lib):
    """A forked child frees its parent's engine, and then keeps the new one."""
    lib.use_python_engine()
    inherited = lib.get_engine()
    lib.watch_block(inherited)

    def child():
        own = lib.get_engine()
        assert own == inherited or lib.watched_block_is_freed(), "the old engine was leaked"
        assert lib.get_engine() == own, "the engine was replaced a second time"

    kit.process.fork(child)


def child_uses_the_device(lib):
    """A forked child needs an answer from a worker of its own."""

    def child():
        lib.backward_on_device(3)
        assert lib.device_gradient() == 6
        os._exit(0)  # `fork` covers the end of the child's engine

    _fork(lib, child)


def child_forks_again(lib):
    """A forked child starts a worker and forks in its turn, as a daemon does."""

    def grandchild():
        lib.get_engine()
        os._exit(0)

    def child():
        _fork(lib, grandchild)
        os._exit(0)

    _fork(lib, child)
