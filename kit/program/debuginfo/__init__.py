"""From a library's addresses to lines, names and types."""
