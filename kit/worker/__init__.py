"""Processes that keep whatever a program does away from the kernel, and their watchdog."""
