import ctypes


def scenario(lib):
    xs = []
    f = ctypes.CFUNCTYPE(None)(xs.clear)
    xs.append(1)
    lib.begin(f)
    if xs:
        xs[0]
    lib.finish()
