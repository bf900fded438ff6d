"""Puts a hook on each access in the user's Python."""
