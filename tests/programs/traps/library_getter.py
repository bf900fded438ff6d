import operator
import threading


class A:
    def __init__(self):
        self._n = 0

    n = property(operator.attrgetter("_n"))


a = A()


def w():
    a._n = 1


t = threading.Thread(target=w)
t.start()
x = a.n
t.join()
assert x == 0
