"""What the interpreter does once the main thread's own code has ended."""


def finish_main() -> None:
    """Joins the thread pools, and runs the exit handlers."""
