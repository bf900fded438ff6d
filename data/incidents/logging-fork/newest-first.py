def _before_fork():
    _lock.acquire()
    for handler in reversed(_handlerList):
        handler.lock.acquire()
