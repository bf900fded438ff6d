import threading
import time

ts = [threading.Thread(target=lambda: None)]
ts[0].start()
while any(t.is_alive() for t in ts):
    time.sleep(0.01)
