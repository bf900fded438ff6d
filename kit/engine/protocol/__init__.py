"""The memory that the C scheduler and the Python search share."""
