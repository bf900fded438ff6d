"""Models of threading, queue, concurrent.futures and other standard modules."""
