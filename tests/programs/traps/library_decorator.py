import atexit


@atexit.register
def check():
    raise AssertionError
