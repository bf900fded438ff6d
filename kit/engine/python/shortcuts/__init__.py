"""Quicker models of the library's classes, which give way to its source where they fall short."""
