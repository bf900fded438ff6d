import queue
import threading
import time

replies = queue.Queue()


def answer_late():
    time.sleep(60)
    replies.put("pong")


start = time.monotonic()
threading.Thread(target=answer_late).start()
try:
    replies.get(timeout=1)
except queue.Empty:
    assert time.monotonic() - start < 1
