"""The loop inside the worker: run, restart, shrink, confirm, describe."""
