import threading

lock = threading.Lock()
ready = False
deferred = []


def initialise():
    global ready
    with lock:
        calls = deferred.copy()
        ready = True
    for call in calls:
        call()


def run_when_ready(call):
    with lock:
        if not ready:
            deferred.append(call)
            return
    call()  # outside the lock, as it may defer a call of its own


def main():
    ran = []
    starter = threading.Thread(target=initialise, name="starter")
    starter.start()
    run_when_ready(lambda: ran.append("seed"))
    starter.join()
    assert ran == ["seed"]


main()
