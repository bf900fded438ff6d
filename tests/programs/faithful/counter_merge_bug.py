import threading
from collections import Counter

totals = Counter()


def count(words):
    global totals
    own = Counter(words)
    totals += own


thread = threading.Thread(target=count, args=(["a", "b"],))
thread.start()
count(["a", "b"])
thread.join()
assert totals == {"a": 2, "b": 2}
