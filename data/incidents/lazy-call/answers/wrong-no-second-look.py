def _lazy_call(call):
    if _initialized or getattr(_tls, "is_initializing", False):
        call()
    else:
        with _initialization_lock:
            _queued_calls.append(call)
