import threading


class C:
    n = 0


def w():
    C.n = 1


t = threading.Thread(target=w)
t.start()
s = f"{C().n}"
t.join()
assert s == "0"
