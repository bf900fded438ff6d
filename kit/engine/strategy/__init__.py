"""Which schedule to run next. Hands out a prefix, gets the moves back, needs no threads."""
