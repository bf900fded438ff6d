"""Makes the shared state and the threads of Python code visible to the scheduler."""
