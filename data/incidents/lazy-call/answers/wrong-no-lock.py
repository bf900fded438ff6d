def _lazy_call(call):
    if _initialized or getattr(_tls, "is_initializing", False):
        call()
    else:
        _queued_calls.append(call)
