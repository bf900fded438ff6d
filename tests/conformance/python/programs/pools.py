import atexit
import threading
from concurrent import futures

from expect import raises

heard = [1]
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

forgotten = futures.ThreadPoolExecutor(1)
forgotten.submit(heard.clear)
atexit.register(lambda: print(heard or "the end"))
