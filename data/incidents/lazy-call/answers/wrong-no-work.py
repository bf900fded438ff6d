def _lazy_call(call):
    pass
