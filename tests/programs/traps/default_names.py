import threading

seen = {}


def work():
    seen[threading.current_thread().name] = 1


ts = [threading.Thread(target=work) for _ in range(2)]
for t in ts:
    t.start()
for t in ts:
    t.join()
assert len(seen) == 2
