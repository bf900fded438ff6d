"""What those hooks do: which accesses and calls the scheduler hears of."""
