import ctypes
import threading


def scenario(lib):
    n = ctypes.c_int(0)

    def w():
        n.value = 1

    t = threading.Thread(target=w)
    t.start()
    r = lib.same(n)
    t.join()
    assert r == 0
