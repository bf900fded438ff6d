def _lazy_call(call):
    if default_generator is None:
        with _initialization_lock:
            if not _initialized:
                _queued_calls.append(call)
                return
    call()
