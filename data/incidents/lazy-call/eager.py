def _lazy_call(call):
    _lazy_init()
    call()
