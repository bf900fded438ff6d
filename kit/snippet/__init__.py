"""C source to shared library: compile, cache, apply a variant, map addresses to lines and names."""
