"""The lessons round the engine: incidents, grading, a learner's copy and an author's tools."""
