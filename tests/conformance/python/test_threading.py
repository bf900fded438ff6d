import queue
import threading
import time
from threading import Lock

import pytest

import kit


def together(*functions):
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@pytest.mark.parametrize(
    ("kind", "arguments", "verdict"),
    [
        ("Lock", (), "passed"),
        ("RLock", (), "passed"),
        ("Condition", (), "passed"),
        ("Semaphore", (1,), "passed"),
        ("BoundedSemaphore", (2,), "assertion"),
    ],
)
@pytest.mark.parametrize("made_outside", [False, True])
def test_mutual_exclusion(kind, arguments, verdict, made_outside):
    outside = getattr(threading, kind)(*arguments)

    def scenario():
        guard = outside if made_outside else getattr(threading, kind)(*arguments)
        count = [0]

        def add():
            with guard:
                count[0] += 1

        together(add, add)
        assert count == [2]

    assert kit.explore(scenario).verdict == verdict


def test_a_lock_imported_by_name_is_modelled_and_named():
    def scenario():
        door = Lock()
        with door, door:
            pass

    assert kit.explore(scenario).summary == "Deadlock: main waits for door, which it holds itself."


def test_the_documented_errors():
    def scenario():
        def raises(error, function):
            try:
                function()
            except error:
                return True
            return False

        thread = threading.Thread()
        assert raises(RuntimeError, thread.join)
        thread.start()
        assert raises(RuntimeError, thread.start)
        assert raises(RuntimeError, threading.Lock().release)
        assert raises(RuntimeError, threading.RLock().release)
        assert raises(RuntimeError, threading.Condition().wait)
        assert raises(RuntimeError, threading.Condition().notify)
        assert raises(ValueError, threading.BoundedSemaphore().release)

    assert kit.explore(scenario).verdict == "passed"


def test_a_condition_gives_up_a_recursive_lock_whole():
    def scenario():
        changed, ready = threading.Condition(), []

        def wait():
            with changed, changed:
                changed.wait_for(lambda: ready)

        def tell():
            with changed:
                ready.append(True)
                changed.notify_all()

        together(wait, wait, tell)

    assert kit.explore(scenario).verdict == "passed"


def test_only_a_thread_already_waiting_catches_a_pulse():
    def scenario():
        event = threading.Event()
        together(event.wait, lambda: (event.set(), event.clear()))

    result = kit.explore(scenario, keep_going=True)
    assert (result.verdict, result.failing) == ("deadlock", "some")


@pytest.mark.parametrize("wait", ["join", "event", "lock", "queue"])
def test_a_timeout_can_fire_while_others_could_still_run(wait):
    def scenario():
        event, lock, items = threading.Event(), threading.Lock(), queue.Queue()
        lock.acquire()
        thread = threading.Thread(target=lambda: (event.set(), lock.release(), items.put(1)))
        thread.start()
        assert {
            "join": lambda: thread.join(60) or not thread.is_alive(),
            "event": lambda: event.wait(60),
            "lock": lambda: lock.acquire(timeout=60),
            "queue": lambda: items.get(timeout=60),
        }[wait]()

    result = kit.explore(scenario)
    assert (result.verdict, result.failing) == ("assertion", "some")
    assert "times out" in repr(result)


def test_the_clock_is_virtual():
    def scenario():
        started = time.monotonic()
        together(lambda: time.sleep(3600))
        assert 3600 <= time.monotonic() - started < 3600.001

    assert kit.explore(scenario, late_timeouts=True).verdict == "passed"
    assert "is held up for 150 ms" in repr(kit.explore(scenario))


@pytest.mark.parametrize("kind", ["Queue", "SimpleQueue"])
def test_a_queue_between_check_and_get(kind):
    def scenario():
        items = getattr(queue, kind)()
        items.put(1)

        def take():
            if not items.empty():
                items.get()

        together(take, take)

    assert kit.explore(scenario).verdict == "deadlock"


@pytest.mark.parametrize(("daemon", "verdict"), [(True, "passed"), (False, "deadlock")])
def test_a_scenario_ends_when_its_non_daemon_threads_have(daemon, verdict):
    def scenario():
        threading.Thread(target=threading.Event().wait, daemon=daemon).start()

    assert kit.explore(scenario).verdict == verdict


def test_an_exception_in_a_subclassed_thread_is_a_failure():
    def scenario():
        class Courier(threading.Thread):
            def run(self):
                raise KeyError(object())

        Courier().start()

    assert kit.explore(scenario).summary.startswith("Assertion: Courier raises KeyError (<object>)")


def test_thread_locals_are_not_shared():
    def scenario():
        own = threading.local()

        def use():
            own.name = threading.get_ident()
            assert own.name == threading.current_thread().ident

        together(use, use)

    assert kit.explore(scenario).verdict == "passed"


CALLS = []


def count_calls():
    CALLS.append(1)
    together(CALLS.copy, lambda: CALLS.append(2))
    assert CALLS == [1, 2]


def test_module_state_starts_afresh_in_each_execution():
    result = kit.explore(count_calls)
    assert result.verdict == "passed"
    assert result.executions > 1


def test_a_built_in_kept_in_a_class_takes_no_self():
    def scenario():
        class Probe:
            ident, native_id, now = threading.get_ident, threading.get_native_id, time.monotonic

        def probe():
            assert Probe().ident() == threading.get_ident()
            assert Probe().native_id() == threading.get_native_id()
            assert Probe().now() <= time.monotonic()

        together(probe, probe)

    assert kit.explore(scenario).verdict == "passed"
