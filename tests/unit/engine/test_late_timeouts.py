import queue
import threading
import time

import pytest

import kit


def started(target, **options):
    thread = threading.Thread(target=target, **options)
    thread.start()
    return thread


def safety_net():
    done = []
    worker = started(lambda: (time.sleep(1), done.append(1)))
    worker.join(timeout=30)
    assert done


def short_poll_inside_a_long_wait():
    never, stop = threading.Event(), []

    def poll():
        while not stop:
            never.wait(0.1)

    worker = started(poll)
    stop.append(1)
    worker.join(timeout=30)
    assert not worker.is_alive()


def lost_signal():
    ready = threading.Condition()

    def notify():
        with ready:
            ready.notify()

    started(notify)
    with ready:
        assert ready.wait(timeout=30)


def timed_lock_can_come_first():
    lock = threading.Lock()
    waiter = started(lambda: lock.acquire(timeout=5))
    assert lock.acquire(blocking=False)
    waiter.join()


def equal_deadlines_fire_in_either_order():
    never, order = threading.Event(), []
    for thread in [started(lambda n=n: (never.wait(1), order.append(n))) for n in range(2)]:
        thread.join()
    assert order == [0, 1]


def spinner_sees_what_follows_a_timeout():
    state = {"flag": False, "data": 0}

    def spin():
        while not state["flag"]:
            pass
        assert state["data"]

    started(spin)
    threading.Event().wait(1)
    state["flag"] = True
    state["data"] = 1


def idle_poller_sees_what_follows_a_later_timeout(expected=1):
    never, state = threading.Event(), {"flag": False}

    def poll():
        while not state["flag"]:
            never.wait(0.1)
        assert expected == 0

    started(poll)
    never.wait(30)
    state["flag"] = True


def deadline_passes_in_a_sleep():
    replies = queue.Queue()

    def answer():
        time.sleep(60)
        with replies.not_empty:
            replies.not_empty.notify()
        replies.put(1)

    started(answer)
    replies.get(timeout=1)


def two_pollers_for_ever():
    never = threading.Event()

    def poll():
        while not never.wait(1):
            pass

    started(poll)
    poll()


@pytest.mark.parametrize(
    ("scenario", "verdict"),
    [
        (safety_net, "passed"),
        (short_poll_inside_a_long_wait, "passed"),
        (lost_signal, "assertion"),
        (timed_lock_can_come_first, "assertion"),
        (equal_deadlines_fire_in_either_order, "assertion"),
        (spinner_sees_what_follows_a_timeout, "assertion"),
        (idle_poller_sees_what_follows_a_later_timeout, "assertion"),
        (lambda: idle_poller_sees_what_follows_a_later_timeout(0), "passed"),
        (deadline_passes_in_a_sleep, "assertion"),
        (two_pollers_for_ever, "livelock"),
    ],
)
def test_timeouts_fire_only_when_nothing_else_can_run(scenario, verdict):
    result = kit.explore(scenario, late_timeouts=True)
    assert result.verdict == verdict, result
    if result.schedule:
        assert kit.replay(scenario, None, result.schedule).trace == result.trace
    else:
        assert any("only when nothing else can run" in each for each in result.assumptions)


def test_a_failure_that_needs_a_timeout_names_the_option():
    result = kit.explore(safety_net)
    assert result.verdict == "assertion"
    assert "--late-timeouts" in repr(result)
    assert "nothing else could run" in repr(kit.explore(lost_signal, late_timeouts=True))


def test_a_failure_that_needs_none_does_not():
    def scenario():
        started(int).join(timeout=30)
        raise ValueError

    assert "timeout" not in kit.explore(scenario, late_timeouts=True).advice
