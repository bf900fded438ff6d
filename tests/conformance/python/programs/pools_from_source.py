"""The shortcuts cover little of this, so the library's source runs."""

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
broken = futures.ThreadPoolExecutor(1, initializer=int, initargs=["z"])
assert raises(BrokenThreadPool, broken.submit(print).result)
assert raises(BrokenThreadPool, broken.submit, print)

print("the end")
