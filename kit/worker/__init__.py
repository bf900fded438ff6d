"""Processes that keep whatever a program does away from the kernel, and their watchdog."""

IDLE_SECONDS = 300  # after which a nursery or a worker gives its memory back
