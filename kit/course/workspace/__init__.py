"""A learner's own copy of the course, and their progress through it."""
