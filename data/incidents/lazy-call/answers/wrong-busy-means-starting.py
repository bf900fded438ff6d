def _lazy_call(call):
    if not (_initialized or getattr(_tls, "is_initializing", False)):
        if _initialization_lock.acquire(blocking=False):
            is_early = not _initialized
            if is_early:
                _queued_calls.append(call)
            _initialization_lock.release()
            if is_early:
                return
        _lazy_init()  # but the lock's holder may only have been queueing a call
    call()
