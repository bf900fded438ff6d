"""Outcomes as a report or a table, in text and in HTML."""
