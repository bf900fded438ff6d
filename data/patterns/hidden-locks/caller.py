import ctypes
import threading


def scenario(lib):
    ask_python = ctypes.CFUNCTYPE(ctypes.c_long)(lambda: 5)
    adder = threading.Thread(target=lib.add, args=(ask_python,), name="adder")
    adder.start()
    assert lib.read_total() in (0, 5)
    adder.join()
    assert lib.read_total() == 5
