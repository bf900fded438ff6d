import threading
import weakref


class O:
    x = 1


obj = O()
ref = weakref.ref(obj)


def drop():
    global obj
    obj = None


t = threading.Thread(target=drop)
t.start()
if ref() is not None:
    ref().x
t.join()
