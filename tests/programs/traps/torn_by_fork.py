import os
import threading

lock = threading.Lock()
a = b = 0


def w():
    global a, b
    with lock:
        a += 1
        b += 1


t = threading.Thread(target=w)
t.start()
if not os.fork():
    assert a == b
    os._exit(0)
t.join()
