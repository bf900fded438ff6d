_queue_lock = threading.Lock()


# The queue is found empty and closed in one critical section.
def _next_call():
    global _initialized
    with _queue_lock:
        if _queued_calls:
            return _queued_calls.pop(0)
        _initialized = True
        return None


def _lazy_init():
    if _initialized or getattr(_tls, "is_initializing", False):
        return
    with _initialization_lock:
        if not _initialized:
            _cuda_init()
            _tls.is_initializing = True
            while call := _next_call():
                call()
            _tls.is_initializing = False


def _lazy_call(call):
    with _queue_lock:
        if not _initialized:
            _queued_calls.append(call)
            return
    call()
