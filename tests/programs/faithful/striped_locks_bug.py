import threading

locks = [threading.Lock() for _ in range(16)]


def move(source, target):
    stripes = sorted([hash(source) % 16, hash(target) % 16])
    for stripe in stripes:
        locks[stripe].acquire()
    for stripe in stripes:
        locks[stripe].release()


other = threading.Thread(target=move, args=("alice", "bob"))
other.start()
move("bob", "alice")
other.join()
