import atexit
import threading
from concurrent import futures
from concurrent.futures.thread import BrokenThreadPool

from expect import raises

heard = []
future = futures.Future()
future.add_done_callback(lambda each: heard.append(each.result()))
assert (future.done(), future.running(), future.cancelled()) == (False, False, False)
assert raises(TimeoutError, future.result, 0)
assert raises(TimeoutError, future.exception, 0.001)
assert raises(TimeoutError, list, futures.as_completed([future], 0.001))
assert futures.wait([future], 0.001) == (set(), {future})
assert future.set_running_or_notify_cancel()
assert (future.running(), future.cancel()) == (True, False)
future.set_result(1)
future.add_done_callback(heard.append)
assert (heard, future.exception(), future.running()) == ([1, future], None, False)
assert raises(futures.InvalidStateError, future.set_result, 2)

cancelled = futures.Future()
assert (cancelled.cancel(), cancelled.cancel(), cancelled.done()) == (True, True, True)
assert raises(futures.CancelledError, cancelled.result)
assert not futures.wait([cancelled], 0).done
assert not cancelled.set_running_or_notify_cancel()
assert futures.wait([cancelled, future, future]).done == {cancelled, future}

assert raises(ValueError, futures.ThreadPoolExecutor, 0)
assert raises(TypeError, futures.ThreadPoolExecutor, initializer=1)
with futures.ThreadPoolExecutor(1) as pool:
    assert isinstance(pool, futures.Executor)
    assert list(pool.map(pow, [2, 3], [2, 2, 2])) == [4, 9]
    failing = pool.submit(int, "z", base=2)
    never = futures.Future()
    first = futures.wait([failing, never], return_when=futures.FIRST_EXCEPTION)
    assert first == ({failing}, {never})
    assert raises(ValueError, failing.result)
    assert list(futures.as_completed([failing])) == [failing]
assert raises(RuntimeError, pool.submit, print)

begun, go = threading.Event(), threading.Event()
pool = futures.ThreadPoolExecutor(1)
running, queued = pool.submit(lambda: (begun.set(), go.wait())), pool.submit(print)
begun.wait()
pool.shutdown(wait=False, cancel_futures=True)
go.set()
assert (running.result(), queued.cancelled()) == ((None, True), True)

broken = futures.ThreadPoolExecutor(1, initializer=int, initargs=["z"])
assert raises(BrokenThreadPool, broken.submit(print).result)
assert raises(BrokenThreadPool, broken.submit, print)

forgotten = futures.ThreadPoolExecutor(1)
forgotten.submit(heard.clear)
atexit.register(lambda: print(heard or "the end"))
