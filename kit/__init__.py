"""Find, replay and draw concurrency bugs in real Python and C threads."""

import importlib
import sys

TYPE_CHECKING = False  # `kit check` starts its nursery before it pays for `typing`
if TYPE_CHECKING:
    from kit import process
    from kit.api.compare import compare
    from kit.api.explore import animate, explore, replay
    from kit.api.measure import measure
    from kit.api.run_native import run_native
    from kit.base.errors import KitError
    from kit.course.grading.challenge import challenge
    from kit.course.grading.judge import grade
    from kit.course.incidents.incident import incident
    from kit.course.workspace.overview import lessons
    from kit.program.source.snippet import Snippet
    from kit.widgets.activities import drill, hints, play, predict

__all__ = [
    "KitError",
    "Snippet",
    "animate",
    "challenge",
    "compare",
    "drill",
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
    "KitError": "base.errors",
    "Snippet": "program.source.snippet",
    "animate": "api.explore",
    "challenge": "course.grading.challenge",
    "compare": "api.compare",
    "drill": "widgets.activities",
    "explore": "api.explore",
    "grade": "course.grading.judge",
    "hints": "widgets.activities",
    "incident": "course.incidents.incident",
    "lessons": "course.workspace.overview",
    "measure": "api.measure",
    "play": "widgets.activities",
    "predict": "widgets.activities",
    "replay": "api.explore",
    "run_native": "api.run_native",
}
# The nursery that a call will soon need does its imports on another core, while we do ours.
_NURSERIES = {
    **dict.fromkeys(("explore", "incident"), "kit.engine.search.preload"),
    **dict.fromkeys(("measure", "run_native"), "kit.native.repeat"),
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"kit has no {name}. It offers: {', '.join(__all__)}.")
    if name != "KitError":
        importlib.import_module("kit.base.platform").require_supported_system()
    if name == "process":
        return importlib.import_module("kit.process")
    home = f"kit.{_HOMES[name]}"
    if name in _NURSERIES and home not in sys.modules:
        importlib.import_module("kit.worker.nursery").nursery_for(_NURSERIES[name])
    return getattr(importlib.import_module(home), name)


def __dir__() -> list[str]:
    return __all__


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    importlib.import_module("kit.api.magic").register(_shell)
