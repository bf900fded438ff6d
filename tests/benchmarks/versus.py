"""Time this checkout beside another: python -m tests.benchmarks.versus OTHER_CHECKOUT [NUMBER...]

Each runs its own lessons in its own environment, and the two take turns. A lesson is run once
beforehand, to warm the cache.
"""

import subprocess
import sys
import tempfile
import time
from itertools import product
from multiprocessing.pool import ThreadPool
from pathlib import Path

from tests.course.lessons.course import LESSONS
from tests.support.places import ROOT

EMPTY_SEARCH = """
import time, kit
def empty():
    pass
def seconds():
    start = time.perf_counter()
    kit.explore(empty)
    return time.perf_counter() - start
print(sorted(seconds() for _ in range(61))[30])
"""


def run(checkout, *command):
    return subprocess.check_output([checkout / "run", *command], cwd=checkout, text=True)


def empty_search(checkout):
    with tempfile.NamedTemporaryFile("w", suffix=".py") as script:
        print(EMPTY_SEARCH, file=script, flush=True)
        return float(run(checkout, "python", script.name))


def lesson(checkout, name):
    start = time.perf_counter()
    run(checkout, "jupyter-execute", "--Application.log_level=ERROR", f"notebooks/{name}")
    return time.perf_counter() - start


def show(name, theirs, ours):
    print(f"{name:32}{theirs:9.3f} s{ours:9.3f} s{theirs / ours:7.1f}×", flush=True)


def main():
    checkouts, numbers = (Path(sys.argv[1]).resolve(), ROOT), tuple(sys.argv[2:]) or ""
    show("an empty search", *map(empty_search, checkouts))
    names = [path.name for path in LESSONS if path.name.startswith(numbers)]
    with ThreadPool() as pool:
        pool.starmap(lesson, product(checkouts, names), chunksize=1)
    times = []
    for name in names:
        times.append([lesson(checkout, name) for checkout in checkouts])
        show(name, *times[-1])
    show("those lessons", *map(sum, zip(*times, strict=True)))


if __name__ == "__main__":
    main()
