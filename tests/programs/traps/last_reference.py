import threading

lock = threading.Lock()


class R:
    def __del__(self):
        with lock:
            pass


r = R()
a, b = [r], [r]
del r
t = threading.Thread(target=a.clear)
t.start()
with lock:
    b.clear()  # deadlocks if this is the last reference
    len(b)
t.join()
