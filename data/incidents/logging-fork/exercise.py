"""What logging must survive across a fork."""

import contextlib
import threading

import kit.process


def _start(name, work, *args):
    thread = threading.Thread(target=work, args=args, name=name)
    thread.start()
    return thread


def _log_and_fork(lib, written):
    def child():
        lib.getLogger("job").info("child")
        assert written[-2:] == ["child", "\n"], "the child's record was lost"

    heartbeat = _start("heartbeat", lib.root.info, "alive")
    kit.process.fork(child)
    heartbeat.join()
    assert written == ["alive", "\n"], "the parent's record was lost"


def _two_writers(lib, written):
    other = _start("other", lambda: lib.getLogger("other").info("b"))
    lib.root.info("a")
    other.join()
    assert "".join(written) in ("a\nb\n", "b\na\n"), "two records were mixed up"


def _make_a_logger_and_fork(lib, written):
    def child():
        lib.getLogger("job").info("child")
        assert written == ["child", "\n"], "the child's record was lost"

    importer = _start("importer", lib.getLogger, "job")
    kit.process.fork(child)
    importer.join()


def one_handler(lib):
    """One thread logs while another forks, and the child logs."""
    written = []
    lib.root.handler = lib.StreamHandler(written.append)
    _log_and_fork(lib, written)


def chained(lib):
    """The record passes from one handler to an older one."""
    written = []
    lib.root.handler = lib.MemoryHandler(lib.StreamHandler(written.append))
    _log_and_fork(lib, written)


def awkward_stream(lib):
    """In the child, a stream logs that it is full, and raises. Another thread can still log."""
    written = []

    def write(text):
        if text == "too long":
            lib.root.info("full")
            raise OSError
        written.append(text)

    def child():
        with contextlib.suppress(OSError):
            lib.root.info("too long")
        _start("other", lib.root.info, "short").join()
        assert "".join(written) == "full\nshort\n", "a record was lost"

    lib.root.handler = lib.StreamHandler(write)
    kit.process.fork(child)


def threads_in_the_child(lib):
    """The child starts a thread, and both log. Their records stay apart."""
    written = []
    lib.root.handler = lib.StreamHandler(written.append)
    kit.process.fork(lambda: _two_writers(lib, written))


def new_logger(lib):
    """One thread makes a logger while another forks, and the child uses that logger."""
    written = []
    lib.root.handler = lib.StreamHandler(written.append)
    _make_a_logger_and_fork(lib, written)


def child_forks_too(lib):
    """The child forks in its turn, while a thread of its own makes a logger."""
    written = []
    lib.root.handler = lib.StreamHandler(written.append)
    kit.process.fork(lambda: _make_a_logger_and_fork(lib, written))


def rewired(lib):
    """The record passes from one handler to a newer one."""
    written = []
    lib.root.handler = lib.MemoryHandler()
    lib.root.handler.target = lib.StreamHandler(written.append)
    _log_and_fork(lib, written)


def parent_carries_on(lib):
    """A thread logs across the fork, and the parent logs after it. Their records stay apart."""
    written = []
    lib.root.handler = lib.StreamHandler(written.append)
    other = _start("other", lambda: lib.getLogger("other").info("b"))
    kit.process.fork()
    lib.root.info("a")
    other.join()
    assert "".join(written) in ("a\nb\n", "b\na\n"), "two records were mixed up"
