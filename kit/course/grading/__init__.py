"""Judges a learner's fix, or a learner's scenario."""
