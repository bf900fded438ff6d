import threading
import time

lease = {"taken": time.monotonic(), "token": "abc"}
lock = threading.Lock()


def reap():
    with lock:
        if time.monotonic() - lease["taken"] > 30:
            lease["token"] = None


reaper = threading.Thread(target=reap)
reaper.start()
with lock:
    if time.monotonic() - lease["taken"] < 30:
        assert lease["token"]
reaper.join()
