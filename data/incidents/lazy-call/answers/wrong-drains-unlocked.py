def _lazy_init():
    global _initialized
    with _initialization_lock:
        if _initialized:
            return
        _cuda_init()
        _initialized = True
    for call in _queued_calls:
        call()


def _lazy_call(call):
    with _initialization_lock:
        if not _initialized:
            _queued_calls.append(call)
            return
    call()
