import threading

locks = {"alice": threading.Lock(), "bob": threading.Lock()}


def transfer(source, target):
    first, second = sorted({source, target})
    with locks[first], locks[second]:
        pass


other = threading.Thread(target=transfer, args=("alice", "bob"))
other.start()
transfer("bob", "alice")
other.join()
