"""Find, replay and draw concurrency bugs in real Python and C threads."""

import importlib
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kit import process
    from kit.catalogue.incident import incident
    from kit.course.activities import hints, play, predict
    from kit.course.challenge import challenge
    from kit.course.grading import grade
    from kit.course.overview import lessons
    from kit.experiments.compare import compare
    from kit.experiments.explore import animate, explore, replay
    from kit.experiments.measure import measure
    from kit.experiments.native import run_native
    from kit.snippet.snippet import Snippet
    from kit.trace.errors import KitError

__all__ = [
    "KitError",
    "Snippet",
    "animate",
    "challenge",
    "compare",
    "explore",
    "grade",
    "hints",
    "incident",
    "lessons",
    "measure",
    "play",
    "predict",
    "process",
    "replay",
    "run_native",
]

# Each is imported on first use: every worker imports this package, and needs almost none of it.
_HOMES = {
    "KitError": "trace.errors",
    "Snippet": "snippet.snippet",
    "animate": "experiments.explore",
    "challenge": "course.challenge",
    "compare": "experiments.compare",
    "explore": "experiments.explore",
    "grade": "course.grading",
    "hints": "course.activities",
    "incident": "catalogue.incident",
    "lessons": "course.overview",
    "measure": "experiments.measure",
    "play": "course.activities",
    "predict": "course.activities",
    "replay": "experiments.explore",
    "run_native": "experiments.native",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"kit has no {name}. It offers: {', '.join(__all__)}.")
    if name != "KitError":
        importlib.import_module("kit.supported").require_supported_system()
    if name == "process":
        return importlib.import_module("kit.process")
    return getattr(importlib.import_module(f"kit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    importlib.import_module("kit.experiments.magic").register(_shell)
