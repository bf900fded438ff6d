import os


class Handler:
    def __init__(self):
        self.lock = threading.RLock()

    def handle(self, record):
        if self.lock.acquire(timeout=1):
            self.emit(record)
            self.lock.release()


os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)
