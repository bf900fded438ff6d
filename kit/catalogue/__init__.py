"""Incidents and patterns: loaded from data/, validated, and shown."""
