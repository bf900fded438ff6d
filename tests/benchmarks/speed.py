"""Print the engine's speed as ratios: python -m tests.benchmarks.speed [--peer PYTHON]

--peer installs frontrun 0.7 for that interpreter in a temporary environment, and times it too.
A missed target is printed, and fails nothing.
"""

import argparse
import csv
import json
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import kit
from kit.program.compile.compiler import find_compiler

COUNTS = Path(__file__).parents[1] / "programs" / "counts"
KIT = Path(sys.executable).with_name("kit")
NATIVE_LOOP = """
#define main one_run
#include "one_lock.c"
#undef main
int main(void) { for (int i = 0; i < 5040; i++) { counter = 0; one_run(); } }
"""
PEER = """
import frontrun
from one_lock import Counter
result = frontrun.explore(
    Counter, Counter.increment, lambda counter: counter.value == 6,
    count=6, preemption_bound=None, detect_io=False,
)
assert result.property_holds and result.num_explored >= 720
"""


def seconds(*command, runs=3):
    """The fastest of a few, the first of which warms the caches."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return min(times)


def executions_over_traces():
    def ratio(case):
        command = [KIT, "check", COUNTS / case["files"], *case["flags"].split(), "--json"]
        found = json.loads(subprocess.check_output([*command, "--seconds", "600"]))
        return found["executions"] / int(case["traces"])

    with (COUNTS / "expected.tsv").open() as file:
        worst = max(map(ratio, csv.DictReader(file, delimiter="\t")))
    return f"Executions over distinct traces, worst case: {worst:.2f}× (at most 1.1×)"


def against_peer(folder, python):
    program = folder / "one_lock.py"
    program.write_text((COUNTS / "one_lock.py").read_text().replace("N = 5", "N = 6"))
    if not python:
        return f"one_lock.py, N = 6: {seconds(KIT, 'check', program):.2f} s (see --peer)"
    subprocess.run([python, "-m", "venv", folder / "peer"], check=True)
    subprocess.run([folder / "peer/bin/pip", "install", "--quiet", "frontrun==0.7.*"], check=True)
    (folder / "peer.py").write_text(PEER)
    peer = (folder / "peer/bin/frontrun", folder / "peer/bin/python", folder / "peer.py")
    # In turns, so that both meet the same spells of a busy machine.
    rounds = [(seconds(KIT, "check", program, runs=1), seconds(*peer, runs=1)) for _ in range(9)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    return (
        f"one_lock.py, N = 6: {ours:.2f} s, frontrun {theirs:.2f} s: "
        f"{theirs / ours:.1f}× faster (at least 12×)"
    )


def against_native(folder):
    (folder / "loop.c").write_text(NATIVE_LOOP)
    flags = ("-DN=7", f"-I{COUNTS}", "-pthread", "loop.c", "-o", "loop")
    succeeded, output = find_compiler().run(*flags, folder=folder)
    assert succeeded, output
    native = seconds(folder / "loop") / 5040
    ours = seconds(KIT, "check", COUNTS / "one_lock.c", "-DN=7", "--seconds", "600") / 5040
    return (
        f"one_lock.c, N = 7: {ours * 1e6:.0f} µs an execution with start-up, native "
        f"{native * 1e6:.0f} µs: {ours / native:.1f}× (at most 5×)"
    )


def descendants(process):
    with suppress(OSError):
        for task in Path(f"/proc/{process}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield child
                yield from descendants(child)


def peak_kilobytes(process):
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0])
    return 0


def peak_of_a_search(executions):
    snippet = kit.Snippet.from_files(COUNTS / "one_lock.c", flags=["-DN=8"])
    options = {"max_executions": executions}
    search = threading.Thread(target=kit.explore, args=(None, snippet), kwargs=options)
    search.start()
    peak = 0
    while search.is_alive():
        peak = max(peak, sum(map(peak_kilobytes, descendants(os.getpid()))))
        search.join(0.02)
    return peak / 1024


def memory():
    _, few, many = map(peak_of_a_search, (1, 2000, 20000))
    return (
        f"Peak memory: {few:.0f} MB at 2,000 executions, {many:.0f} MB at 20,000: "
        f"{many / few:.2f}× (at most 1.2×)"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--peer", metavar="PYTHON")
    peer = parser.parse_args().peer
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, "
        f"Python {platform.python_version()}"
    )
    with tempfile.TemporaryDirectory() as folder:
        print(executions_over_traces())
        print(against_peer(Path(folder), peer))
        print(against_native(Path(folder)))
        print(memory())


if __name__ == "__main__":
    main()
