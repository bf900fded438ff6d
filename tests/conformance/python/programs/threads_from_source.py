"""The shortcut for Thread covers none of this, so the library's source runs."""

import threading

from expect import raises

assert raises(AssertionError, threading.Thread, group=1)


class Forgetful(threading.Thread):
    def __init__(self):
        pass


assert raises(RuntimeError, Forgetful().start)


thread = threading.Thread(target=int)
thread.start()
assert raises(RuntimeError, setattr, thread, "daemon", False)
thread.join()
assert (thread.is_alive(), thread._started.is_set()) == (False, True)
assert threading.enumerate() == [threading.main_thread()]
print("the end")
