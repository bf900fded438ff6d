"""What the site plays with no kernel: a lesson's games and graded fixes, taken from the engine."""
