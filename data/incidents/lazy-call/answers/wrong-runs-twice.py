def _lazy_call(call):
    _queued_calls.append(call)
    if _initialized:
        call()
