"""Settings shared by every test."""

from hypothesis import settings

# The same examples on every run, and no deadline for a busy machine to miss.
settings.register_profile("kit", derandomize=True, deadline=None, database=None)
settings.load_profile("kit")
