import os


def _after_fork_in_child():
    for handler in _handlerList:
        handler.lock = threading.Lock()
    _lock.release()


os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork_in_child
)
