"""An author's tools: start a lesson, run it again, and test it."""
