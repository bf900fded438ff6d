import threading

alive, stop = threading.Event(), threading.Event()


def beat():
    while not stop.is_set():
        alive.set()


t = threading.Thread(target=beat)
t.start()
alive.wait()
alive.clear()
while not alive.is_set():
    pass
stop.set()
t.join()
