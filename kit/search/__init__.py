"""Which schedule to run next. Hands out a prefix, gets the steps back, needs no threads."""
