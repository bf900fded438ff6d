"""The compiler and the cache of what it has built."""
