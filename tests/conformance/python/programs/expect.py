"""The scripts beside this one have one outcome, and must reach it with and without the kit."""


def raises(kind, function, *args, **kwargs):
    try:
        function(*args, **kwargs)
    except kind:
        return True
    return False
