import os


def _before_fork():
    for lock in [_lock, *(handler.lock for handler in _handlerList)]:
        lock.acquire()
        lock.release()


os.register_at_fork(before=_before_fork)
