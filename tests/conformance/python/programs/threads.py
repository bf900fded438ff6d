import _thread
import atexit
import sys
import threading
import time

from expect import raises

main = threading.current_thread()
assert main is threading.main_thread()
assert (main.name, main.daemon, main.is_alive()) == ("MainThread", False, True)
assert (threading.enumerate(), threading.active_count()) == ([main], 1)
assert main.ident == threading.get_ident() == _thread.get_ident()
assert raises(RuntimeError, main.join)

go = threading.Event()
thread = threading.Thread(target=go.wait)
assert (thread.name, thread.ident, thread.is_alive()) == ("Thread-1 (wait)", None, False)
assert raises(RuntimeError, thread.join)
thread.name, thread.daemon = 5, True
thread.start()
assert (thread.name, thread.is_alive(), threading.enumerate()) == ("5", True, [main, thread])
assert raises(RuntimeError, thread.start)
thread.join(0)
thread.join(-1)
go.set()
thread.join()
assert (thread.is_alive(), threading.active_count()) == (False, 1)


def run(thread):
    thread.start()
    thread.join()


caught = []
threading.excepthook = lambda args: caught.append((args.exc_type, args.thread.name))
run(threading.Thread(target=lambda: 1 / 0, name="divider"))
assert caught == [(ZeroDivisionError, "divider")]
threading.excepthook = threading.__excepthook__
run(threading.Thread(target=_thread.exit))


class Session(threading.local):
    def __init__(self, user):
        self.user = user


session = Session("nobody")
session.user = "main"
run(threading.Thread(target=lambda: caught.append(session.user)))
assert (caught[-1], session.user) == ("nobody", "main")

run(threading.Timer(0.001, caught.append, ["rang"]))
timer = threading.Timer(60, caught.append, args=["cancelled"])
timer.cancel()
run(timer)
assert caught[-1] == "rang"

lock = _thread.allocate_lock()
lock.acquire()
assert isinstance(_thread.start_new_thread(lock.release, ()), int)
lock.acquire()
assert raises(TypeError, _thread.start_new_thread, print, [])
assert raises(ValueError, time.sleep, -1)
assert raises(TypeError, time.sleep, "1")


def outlive_main():
    if sys.version_info >= (3, 13):  # before that, this races with the exit
        main.join()
        assert not main.is_alive()
    caught.append("outlived")


@atexit.register
def last():
    assert caught[-1] == "outlived"
    print("the end")


threading.Thread(target=outlive_main).start()
