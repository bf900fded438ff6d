"""Incidents: loaded from data/, validated, and shown."""
