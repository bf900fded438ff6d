import threading

tl = threading.local()
tl.n = 0
while tl.n < 3:
    tl.n += 1
