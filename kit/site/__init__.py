"""The course and the reference as static HTML."""
