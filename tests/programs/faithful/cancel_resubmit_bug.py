import threading
from concurrent.futures import ThreadPoolExecutor

pool = ThreadPoolExecutor(1)
go = threading.Event()


def follow_up(future):
    try:  # noqa: SIM105
        pool.submit(print, "next")
    except RuntimeError:
        pass  # shutting down


pool.submit(go.wait)
pool.submit(print, "job").add_done_callback(follow_up)
pool.shutdown(wait=False, cancel_futures=True)
go.set()
