import threading
import weakref


class Cached:
    x = 1


obj = Cached()
ref = weakref.ref(obj)


def drop():
    global obj
    obj = None


t = threading.Thread(target=drop)
t.start()
if ref() is not None:
    print(ref().x)
t.join()
