"""The checker. It runs in a worker, and returns plain data."""
