"""Runs with no scheduler: real threads, real stacks and measurements."""
