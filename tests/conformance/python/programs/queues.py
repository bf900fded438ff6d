import queue
import threading

from expect import raises


class Subclass(queue.Queue):
    pass


ORDERS = {
    queue.Queue: [2, 1],
    Subclass: [2, 1],
    queue.LifoQueue: [1, 2],
    queue.PriorityQueue: [1, 2],
}
for kind, order in ORDERS.items():
    items = kind(maxsize=2)
    assert isinstance(items, queue.Queue)
    assert (items.empty(), items.full(), items.qsize(), items.maxsize) == (True, False, 0, 2)
    assert raises(queue.Empty, items.get_nowait)
    assert raises(queue.Empty, items.get, timeout=0.001)
    assert raises(ValueError, items.get, timeout=-1)
    assert raises(ValueError, items.put, 0, timeout=-1)
    assert raises(ValueError, items.task_done)
    items.join()
    items.put(2)
    items.put_nowait(1)
    assert (items.empty(), items.full(), items.qsize()) == (False, True, 2)
    assert raises(queue.Full, items.put_nowait, 3)
    assert raises(queue.Full, items.put, 3, timeout=0.001)
    items.task_done()
    assert [items.get(), items.get(False)] == order
    items.task_done()
    assert raises(ValueError, items.task_done)
    items.join()

simple = queue.SimpleQueue[int]()
assert raises(queue.Empty, simple.get, timeout=0)
simple.put(1, block=False)
assert (simple.qsize(), simple.get(), simple.empty()) == (1, 1, True)

jobs, done = queue.Queue(1), []


def work():
    for job in iter(jobs.get, None):
        done.append(job)
        jobs.task_done()


threading.Thread(target=work, daemon=True).start()
for job in range(3):
    jobs.put(job)
jobs.join()
assert done == [0, 1, 2]
print("the end")
