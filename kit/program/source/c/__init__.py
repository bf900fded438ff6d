"""Splices a variant into C or C++."""
