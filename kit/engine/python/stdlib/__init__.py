"""Models of what CPython does in C: locks, threads, time, entropy and the process."""
