"""Find, replay and draw concurrency bugs in real Python and C threads."""
