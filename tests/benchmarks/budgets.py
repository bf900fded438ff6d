"""Print the lessons' budgets and figures: python -m tests.benchmarks.budgets [NOTEBOOK...]

A missed budget is printed, and fails nothing: on a busy machine it says little about the code.
"""

import json
import os
import platform
import statistics
import subprocess
import sys
import time
from pathlib import Path

import nbformat

from kit.course.authoring.stored import execute, read
from kit.program.compile.cache import cache_folder
from tests.course.lessons.course import LESSONS

# Runs in the lesson's kernel first, so that the calls timed are the very ones the lesson makes.
STOPWATCH = """
def _time_calls():
    import time, kit

    def wrap(name, function):
        def timed(*args, **options):
            start = time.perf_counter()
            result = function(*args, **options)
            seconds[name].append(time.perf_counter() - start)
            return result
        setattr(kit, name, timed)

    seconds = {"explore": [], "compare": []}
    for name in seconds:
        wrap(name, getattr(kit, name))
    return seconds

_seconds = _time_calls()
"""
READ_STOPWATCH = "import json; print(json.dumps(_seconds))"
TIME_IMPORT = "import time; t = time.perf_counter(); import kit; print(time.perf_counter() - t)"


def import_seconds():
    command = [sys.executable, "-c", TIME_IMPORT]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(5))


def lesson_figures(path):
    built = set(cache_folder().glob("*"))
    lesson = read(path)
    first, last = map(nbformat.v4.new_code_cell, (STOPWATCH, READ_STOPWATCH))
    lesson.cells = [first, *lesson.cells, last]
    start = time.perf_counter()
    execute(lesson, path)
    total = time.perf_counter() - start
    if set(cache_folder().glob("*")) - built:  # the cache was not warm, but now it is
        yield from lesson_figures(path)
        return
    seconds = json.loads(last.outputs[0].text)
    yield f"{path.stem}: slowest search", max(seconds["explore"], default=0), 5, "s"
    yield f"{path.stem}: slowest table", max(seconds["compare"]), 30, "s"
    yield f"{path.stem}: whole lesson", total, 90, "s"
    yield f"{path.stem}: on disk", path.stat().st_size / 1e6, 1.5, "MB"


def main():
    lessons = map(Path, sys.argv[1:] or LESSONS)
    figures = [("import kit", import_seconds(), 0.3, "s")]
    figures += [figure for path in lessons for figure in lesson_figures(path)]
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, "
        f"Python {platform.python_version()}"
    )
    for name, measured, budget, unit in figures:
        status = "within" if measured <= budget else "OVER"
        print(f"{name:40}{measured:8.3f} {unit:2}  {status} {budget:g} {unit}")


if __name__ == "__main__":
    main()
