def _lazy_call(call):
    if _initialized or not _initialization_lock.acquire(timeout=1):
        call()
        return
    is_ready = _initialized
    if not is_ready:
        _queued_calls.append(call)
    _initialization_lock.release()
    if is_ready:
        call()
