import threading

lock = threading.Lock()
entries = []
epoch = 0


def record(name):
    with lock:
        entries.append({"name": name, "done": False})
        return epoch, len(entries) - 1


def retire(handle):
    issued_in, index = handle
    with lock:
        if issued_in == epoch:
            entries[index]["done"] = True


def reset():
    global epoch
    with lock:
        entries.clear()
        epoch += 1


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
