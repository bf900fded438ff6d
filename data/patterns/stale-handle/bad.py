import threading

lock = threading.Lock()
entries = []


def record(name):
    with lock:
        entries.append({"name": name, "done": False})
        return len(entries) - 1  # the caller keeps this


def retire(index):
    with lock:
        if index < len(entries):
            entries[index]["done"] = True


def reset():
    with lock:
        entries.clear()  # the next index is 0 again


def main():
    watchdog = threading.Thread(target=retire, args=(record("old"),), name="watchdog")
    watchdog.start()
    reset()
    handle = record("new")
    watchdog.join()
    assert entries == [{"name": "new", "done": False}]
    retire(handle)
    assert entries == [{"name": "new", "done": True}]


main()
