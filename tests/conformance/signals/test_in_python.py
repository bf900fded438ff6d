"""Each bug with a signal in Python is found, and its twin passes."""

import textwrap

import pytest

import kit

PRELUDE = "import os, signal, time\nimport kit.process\n"

# A name, the verdict, the text in GAP that gives it, the text that passes, and the program.
TWINS = [
    (
        *("lock beneath the handler", "deadlock", "Lock", "RLock"),
        """
        import threading
        lock = threading.GAP()
        def log(*_):
            with lock:
                len("a call")
        signal.signal(signal.SIGALRM, log)
        signal.alarm(1)
        log()
        """,
    ),
    (
        *("interrupt at the end of a loop's body", "assertion", "except ValueError", "finally"),
        """
        is_busy = False
        def work():
            global is_busy
            try:
                is_busy = True
                for n in (1, 2):
                    if n == 2:
                        is_busy = False
            GAP:
                is_busy = False
        try:
            with kit.process.ctrl_c():
                work()
        except KeyboardInterrupt:
            assert not is_busy
        """,
    ),
    (
        *("only a call lets a handler in", "assertion", "abs(1)", "1"),
        """
        count = handled = 0
        def handler(*_):
            global count, handled
            count += 1
            handled = 1
        signal.signal(signal.SIGALRM, handler)
        signal.alarm(1)
        count += GAP
        while not handled:
            pass
        assert count == 2
        """,
    ),
    (
        *("a handler ends a transfer that has begun", "assertion", "b'ab'", "b'ab', b'a'"),
        """
        import socket
        near, far = socket.socketpair()
        far.send(b"a")
        signal.signal(signal.SIGALRM, lambda *_: far.send(b"b"))
        signal.alarm(1)
        assert near.recv(2, socket.MSG_WAITALL) in [GAP]
        """,
    ),
    (
        *("so does a loop", "assertion", "for n in (0, 1): pair[n] = 1", "pair[:] = 1, 1"),
        """
        pair = [0, 0]
        def handler(*_):
            assert pair[0] == pair[1]
        signal.signal(signal.SIGALRM, handler)
        signal.alarm(1)
        GAP
        """,
    ),
    (
        *("a dict changes under its loop", "assertion", "jobs", "list(jobs)"),
        """
        jobs = {1: 1, 2: 2}
        signal.signal(signal.SIGHUP, lambda *_: jobs.clear())
        with kit.process.ctrl_c(signal.SIGHUP):
            for job in GAP:
                pass
        """,
    ),
    (
        *("Ctrl-C leaks a lock", "assertion", "by_hand", "by_with"),
        """
        import _thread
        lock = _thread.allocate_lock()
        def by_hand():
            lock.acquire()
            try:
                abs(1)
            finally:
                lock.release()
        def by_with():
            with lock:
                abs(1)
        try:
            with kit.process.ctrl_c():
                GAP()
        except KeyboardInterrupt:
            assert not lock.locked()
        """,
    ),
    (
        *("Ctrl-C ends a wait", "deadlock", "signal.SIG_IGN", "signal.default_int_handler"),
        """
        import _thread
        lock = _thread.allocate_lock()
        lock.acquire()
        signal.signal(signal.SIGINT, GAP)
        try:
            with kit.process.ctrl_c():
                lock.acquire()
        except KeyboardInterrupt:
            assert lock.locked()
        """,
    ),
    (
        *("an Event has a lock inside", "deadlock", "stop.set()", "None"),
        """
        import threading
        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: GAP)
        with kit.process.ctrl_c(signal.SIGTERM):
            stop.wait(1)
        """,
    ),
    (
        *("so has a Queue", "deadlock", "Queue", "SimpleQueue"),
        """
        import queue
        events = queue.GAP()
        signal.signal(signal.SIGALRM, lambda number, _: events.put(number))
        signal.alarm(1)
        assert events.get() == signal.SIGALRM
        """,
    ),
    (
        *("signal just before the pause", "deadlock", "signal.pause()", "time.sleep(1)"),
        """
        seen = []
        signal.signal(signal.SIGALRM, lambda *_: seen.append(1))
        signal.alarm(1)
        while not seen:
            GAP
        """,
    ),
    (
        *("a sleep goes on, unless the handler raises", "assertion", "None", "1 / 0"),
        """
        signal.signal(signal.SIGALRM, lambda *_: GAP)
        try:
            signal.alarm(1)
            time.sleep(5)
        except ZeroDivisionError:
            pass
        else:
            assert False
        """,
    ),
    (
        *("no handler", "crash", "SIG_DFL", "SIG_IGN"),
        """
        signal.signal(signal.SIGTERM, signal.GAP)
        os.kill(os.getpid(), signal.SIGTERM)
        """,
    ),
    (
        "only the main thread's own signal wakes it",
        "deadlock",
        "signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)",
        "os.kill(os.getpid(), signal.SIGUSR1)",
        """
        import threading
        done = threading.Lock()
        done.acquire()
        def handler(*_):
            done.release()
        signal.signal(signal.SIGUSR1, handler)
        threading.Thread(target=lambda: GAP).start()
        done.acquire()
        """,
    ),
    (
        *("a handler runs during a join", "livelock", "None", "stop.append(1)"),
        """
        import threading
        stop = []
        def work():
            while not stop:
                time.sleep(0.1)
        signal.signal(signal.SIGTERM, lambda *_: GAP)
        worker = threading.Thread(target=work)
        with kit.process.ctrl_c(signal.SIGTERM):
            worker.start()
            worker.join()
        """,
    ),
    (
        *("print inside print", "assertion", "print('late')", "None"),
        """
        signal.signal(signal.SIGALRM, lambda *_: GAP)
        signal.alarm(1)
        print("working", flush=True)
        """,
    ),
    (
        *("the wake-up descriptor", "deadlock", "-1", "writer"),
        """
        import select
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.signal(signal.SIGALRM, lambda *_: None)
        assert signal.set_wakeup_fd(GAP) == -1
        signal.alarm(1)
        select.select([reader], [], [])
        assert os.read(reader, 9) == bytes([signal.SIGALRM])
        """,
    ),
    (
        *("SIGPIPE", "crash", "signal.signal(signal.SIGPIPE, signal.SIG_DFL)", ""),
        """
        GAP
        reader, writer = os.pipe()
        os.close(reader)
        try:
            os.write(writer, b"x")
        except BrokenPipeError:
            pass
        """,
    ),
]


@pytest.mark.parametrize(
    ("verdict", "bug", "fix", "source"), [pytest.param(*row[1:], id=row[0]) for row in TWINS]
)
def test_twins(check_twins, verdict, bug, fix, source):
    check_twins(PRELUDE + textwrap.dedent(source), verdict, bug, fix)


def test_a_handler_that_never_runs_costs_nothing(outcome_of):
    source = """
        import signal, threading
        signal.getsignal(signal.SIGINT)
        GAP
        lock = threading.Lock()
        for _ in range(2):
            threading.Thread(target=lambda: lock.acquire() and lock.release()).start()
    """
    plain, handled = (
        outcome_of(source.replace("GAP", text))
        for text in ("", "signal.signal(signal.SIGINT, print)")
    )
    assert (handled.verdict, handled.executions) == ("passed", plain.executions)


def test_a_handler_may_exit_while_the_program_waits_for_its_threads(outcome_of):
    result = outcome_of("""
        import os, signal, sys, threading
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        def stop():
            started.acquire()
            os.kill(os.getpid(), signal.SIGTERM)
        started = threading.Lock()
        with started:
            threading.Thread(target=stop).start()
    """)
    assert result.verdict == "passed", result.summary


def test_a_plain_handler_does_not_wake_an_event_loop(outcome_of):
    result = outcome_of("""
        import asyncio, signal, kit.process
        async def main():
            stop = asyncio.Event()
            signal.signal(signal.SIGTERM, lambda *_: stop.set())
            with kit.process.ctrl_c(signal.SIGTERM):
                await stop.wait()
        asyncio.run(main())
    """)
    assert result.summary == "Deadlock: main waits for a wake-up of its event loop for ever."


def test_ctrl_c_refuses_what_is_no_signal():
    with pytest.raises(kit.KitError, match="takes a signal"):
        kit.process.ctrl_c("SIGTERM")
