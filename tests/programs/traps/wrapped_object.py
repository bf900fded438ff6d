import ctypes
import threading


def scenario(lib):
    xs = []
    arg = ctypes.py_object(xs)
    t = threading.Thread(target=lambda: lib.add(arg))
    t.start()
    n = len(xs)
    t.join()
    assert n == 0
