import threading

lock = threading.Lock()
cache = {}
released = []


class Entry:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        with lock:
            released.append(self.name)


def store(key, name):
    with lock:
        cache[key] = Entry(name)  # runs the old entry's __del__


def main():
    store("plan", "first")
    store("plan", "second")
    assert released == ["first"]


main()
