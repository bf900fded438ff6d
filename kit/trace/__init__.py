"""Plain immutable data that every other part reads: steps, traces, schedules and verdicts."""
