"""Snippets and their variants, as text that remembers where it was written."""
