def _lazy_call(call):
    with _initialization_lock:
        if not _initialized:
            _queued_calls.append(call)
            return
    call()
