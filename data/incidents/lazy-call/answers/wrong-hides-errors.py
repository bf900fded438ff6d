import contextlib


def _lazy_call(call):
    if not (_initialized or getattr(_tls, "is_initializing", False)):
        with _initialization_lock:
            if not _initialized:
                _queued_calls.append(call)
                return
    with contextlib.suppress(Exception):
        call()
