"""Worker processes that keep whatever a program does away from the kernel."""
