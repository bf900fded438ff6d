import os


class Handler:
    def __init__(self):
        self.lock = _lock

    def handle(self, record):
        with self.lock:
            self.emit(record)


os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)
