import time


def _lazy_call(call):
    if not _initialized:
        time.sleep(0.1)
    if _initialized:
        call()
    else:
        _queued_calls.append(call)
