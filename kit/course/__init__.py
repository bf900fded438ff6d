"""A learner's work: working copy, grading, progress."""
