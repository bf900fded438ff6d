"""Loads the user's code, rewritten, and puts the models where it will find them."""
