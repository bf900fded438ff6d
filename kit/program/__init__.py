"""The code under test, packed once for its journey to a worker."""
