def report():
    try:
        raise ValueError
    except ValueError:
        (lambda: str(error))()  # noqa: F821


numbers = [2 * i for i in range(3)]
assert numbers == [0, 2, 4]
