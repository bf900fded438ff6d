import io
import logging
import logging.handlers
import os
import queue
import random
import sys
import threading
import time

sys.setswitchinterval(1e-6)
random.seed(1)
assert (random.randint(1, 1000), random.Random(2).random()) == (138, 0.9560342718892494)
random.seed()
time.sleep(random.uniform(0, 0.001))
delay = random.random() / 1000
print(f"sleeping for {delay:.2f} s")
time.sleep(delay)

text = io.StringIO()
logging.basicConfig(stream=text, level=logging.INFO, format="%(threadName)s %(message)s")
log = logging.getLogger("app")
thread = threading.Thread(target=log.info, args=("%d jobs", 2), name="worker")
thread.start()
thread.join()
log.debug("hidden")
assert text.getvalue() == "worker 2 jobs\n"
try:
    int("z")
except ValueError:
    log.exception("oops")
assert "ValueError" in text.getvalue()

records = queue.SimpleQueue()
log.addHandler(logging.handlers.QueueHandler(records))
log.warning("queued")
assert records.get().getMessage() == "queued"

calls, parent = [], os.getpid()
for name in "ab":
    os.register_at_fork(
        before=lambda name=name: calls.append(name),
        after_in_parent=lambda name=name: calls.append(name.upper()),
        after_in_child=calls.reverse if name == "a" else list,
    )
child = os.fork()
if not child:
    os._exit(calls != ["a", "b"] or os.getpid() == parent)
assert os.waitpid(child, 0) == (child, 0)
assert calls == ["b", "a", "A", "B"]
print("the end")
