"""Turns the journal of an execution into a trace."""
