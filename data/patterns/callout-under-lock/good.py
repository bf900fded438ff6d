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
        old = cache.get(key)
        cache[key] = Entry(name)
    del old  # its __del__ runs here, with no lock held


def main():
    store("plan", "first")
    store("plan", "second")
    assert released == ["first"]


main()
