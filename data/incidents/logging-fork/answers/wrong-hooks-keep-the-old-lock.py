import os


def _after_fork_in_child():
    global _lock
    _lock = threading.RLock()  # but the hooks below are bound to the old one
    for handler in _handlerList:
        handler.createLock()


os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork_in_child
)
