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
    if not ready:  # may be out of date by the next line
        with lock:
            deferred.append(call)
        return
    call()


def main():
    ran = []
    starter = threading.Thread(target=initialise, name="starter")
    starter.start()
    run_when_ready(lambda: ran.append("seed"))
    starter.join()
    assert ran == ["seed"]


main()
