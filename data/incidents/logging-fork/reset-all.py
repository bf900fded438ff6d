import os


def _after_fork_in_child():
    global _lock
    _lock = threading.RLock()
    for handler in _handlerList:
        handler.createLock()


os.register_at_fork(after_in_child=_after_fork_in_child)
