"""The design-review reference, and which of its patterns a failure shows."""
