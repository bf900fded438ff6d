"""Immutable, typed data that every other part reads: traces, schedules and outcomes."""
