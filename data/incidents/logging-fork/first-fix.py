import os


def _before_fork():
    _lock.acquire()
    for handler in _handlerList:
        handler.lock.acquire()


def _after_fork():
    for handler in _handlerList:
        handler.lock.release()
    _lock.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
