"""What a scenario can do to its own process: unload the library, exit, or fork."""

from kit.engine.python.stdlib.process import exit, fork, unload  # noqa: A004

__all__ = ["exit", "fork", "unload"]
