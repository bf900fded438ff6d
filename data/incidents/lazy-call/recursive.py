_initialization_lock = threading.RLock()


def _lazy_call(call):
    with _initialization_lock:
        if _initialized:
            call()
        else:
            _queued_calls.append(call)
