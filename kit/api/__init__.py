"""What a notebook calls, and results that display themselves."""
