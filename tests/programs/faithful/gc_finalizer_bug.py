import threading

lock = threading.Lock()
returned = []


class Connection:
    def __init__(self):
        self.on_error = self.close  # a cycle

    def close(self):
        with lock:
            returned.append(1)

    def __del__(self):
        self.close()


def serve():
    Connection()
    with lock:
        return [[] for _ in range(1000)]


thread = threading.Thread(target=serve)
thread.start()
thread.join()
