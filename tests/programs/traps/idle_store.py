import threading
import time

stop = False
state = None


def beat():
    global state
    while not stop:
        state = "idle"
        time.sleep(1)


t = threading.Thread(target=beat)
t.start()
stop = True
t.join()
