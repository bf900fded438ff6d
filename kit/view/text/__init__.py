"""A trace as a report, in text and in HTML."""
