import copy
import threading

from expect import raises

lock = threading.Lock()
assert isinstance(lock, type(threading.Lock()))
assert not isinstance(threading.RLock(), type(lock))
assert (lock.locked(), lock.acquire(), lock.locked()) == (False, True, True)
assert not lock.acquire(False)
assert not lock.acquire(timeout=0)
assert not lock.acquire(timeout=0.001)
assert raises(ValueError, lock.acquire, False, 1)
assert raises(ValueError, lock.acquire, timeout=-2)
assert raises(TypeError, lock.acquire, timeout=None)
assert raises(OverflowError, lock.acquire, timeout=2 * threading.TIMEOUT_MAX)
assert raises(TypeError, copy.deepcopy, [lock])
lock.release()
assert raises(RuntimeError, lock.release)

recursive = threading.RLock()
with recursive, recursive:
    assert raises(ValueError, recursive.acquire, False, 1)
assert raises(RuntimeError, recursive.release)

for inner in (None, lock, recursive):
    condition = threading.Condition(inner)
    assert raises(RuntimeError, condition.wait)
    assert raises(RuntimeError, condition.notify)
    assert raises(RuntimeError, condition.notify_all)
    with condition:
        condition.notify(2)
        assert condition.wait(0) is False
        assert condition.wait_for(list, 0.001) == []
        assert condition.wait_for(lambda: 7) == 7

event = threading.Event()
assert (event.wait(0), event.wait(-1), event.wait(0.001), event.is_set()) == (False,) * 4
event.set()
assert (event.wait(), event.wait(0), event.is_set()) == (True,) * 3

permits = threading.Semaphore(0)
assert not permits.acquire(False)
assert not permits.acquire(timeout=0.001)
permits.release(2)
assert [permits.acquire(blocking=False) for _ in range(3)] == [True, True, False]
assert raises(ValueError, permits.acquire, False, 1)
assert raises(ValueError, permits.release, 0)
assert raises(ValueError, threading.Semaphore, -1)
assert raises(ValueError, threading.BoundedSemaphore(1).release)

seen = []
barrier = threading.Barrier(2, action=lambda: seen.append("action"))
other = threading.Thread(target=lambda: seen.append(barrier.wait()))
other.start()
mine = barrier.wait()
other.join()
assert seen == ["action", 1 - mine]
assert (barrier.parties, barrier.n_waiting, barrier.broken) == (2, 0, False)
assert raises(threading.BrokenBarrierError, barrier.wait, 0.001)
assert barrier.broken
assert raises(threading.BrokenBarrierError, barrier.wait)
barrier.reset()
assert not barrier.broken

other = threading.Thread(target=lambda: seen.append(raises(RuntimeError, barrier.wait)))
other.start()
while not barrier.n_waiting:
    pass
barrier.abort()
other.join()
assert seen[-1] is True

alone = threading.Barrier(1, action=lambda: 1 / 0)
assert raises(ZeroDivisionError, alone.wait)
assert alone.broken
print("the end")
