"""Splices a variant into Python."""
