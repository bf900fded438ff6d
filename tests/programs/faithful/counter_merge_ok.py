import threading
from collections import Counter

totals = Counter()
lock = threading.Lock()


def count(words):
    global totals
    own = Counter(words)
    with lock:
        totals += own


thread = threading.Thread(target=count, args=(["a", "b"],))
thread.start()
count(["a", "b"])
thread.join()
assert totals == {"a": 2, "b": 2}
