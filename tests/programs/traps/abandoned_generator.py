import threading

lock = threading.Lock()


def items():
    with lock:
        yield 1
        yield 2


for _x in items():
    break
with lock:
    pass
