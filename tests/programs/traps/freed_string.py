import ctypes


def scenario(lib):
    lib.get.restype = ctypes.c_char_p
    lib.set(b"abc")
    lib.drop()
    assert lib.get() == b"abc"
