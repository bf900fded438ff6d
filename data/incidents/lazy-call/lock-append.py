def _lazy_call(call):
    if _initialized:
        call()
    else:
        with _initialization_lock:
            _queued_calls.append(call)
