import os


class Handler:
    def handle(self, record):
        self.emit(record)


os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)
