def _lazy_init():
    global _initialized
    if _initialized:
        return
    with _initialization_lock:
        if not _initialized:
            _cuda_init()
            _initialized = True
            for call in _queued_calls:
                call()
