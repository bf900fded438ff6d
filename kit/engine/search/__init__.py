"""The loop round the executions: sweep, shrink, judge, or let a person choose."""
