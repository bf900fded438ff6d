import threading

pair = [0, 0]


def w():
    pair[0] = 1


t = threading.Thread(target=w)
t.start()
(a, b), n = pair, 1
t.join()
assert a == 0
