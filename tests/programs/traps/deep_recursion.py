def f(n):
    return sum(f(n - 1) for _ in [1]) if n else 0


f(200)
