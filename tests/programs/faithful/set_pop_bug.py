import threading

pending, done = {"build", "test"}, []


def work():
    while pending:
        done.append(pending.pop())


worker = threading.Thread(target=work)
worker.start()
worker.join()
assert done == ["build", "test"]
