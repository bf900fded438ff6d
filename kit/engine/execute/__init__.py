"""Runs one execution at a time, under the plan that it is given."""
