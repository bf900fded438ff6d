import kit


def scenario(lib):
    lib.open_pool()
    lib.close_pool()
    kit.process.unload(lib, loader="windows")
