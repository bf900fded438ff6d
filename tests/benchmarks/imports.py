"""What a large library costs before the first execution: python -m tests.benchmarks.imports"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.packages import installed

MOST, ROUNDS = 3, 5
# All in one tree of processes that are waited for, so that each one's CPU time is counted.
SEARCH = """
import sys, kit.cli.check, kit.engine.search.preload_script
from pathlib import Path
from kit.engine.execute.executor import Executor
from kit.engine.protocol.exchange import Ending
from kit.program.from_files import subject_from_files
executor = Executor(subject_from_files([Path(sys.argv[1])], [], hold_gil=False), None)
assert executor.run_loosely(()).ending is Ending.FINISHED
executor._close_server()
"""


def cpu_seconds(command, environment):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *command], env=environment, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    paths = [str(installed("sqlalchemy==2.1.10")), os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "program.py")
        script.write_text("import sqlalchemy\nassert sqlalchemy.__version__\n")
        commands = [script], ["-c", SEARCH, script]
        rounds = [[cpu_seconds(each, environment) for each in commands] for _ in range(ROUNDS)]
    plain, searched = map(min, zip(*rounds, strict=True))
    print(f"import sqlalchemy: {plain:.2f} s. To the end of the first execution: {searched:.2f} s")
    print(f"{searched / plain:.1f} times as long, and at most {MOST} is required")


if __name__ == "__main__":
    main()
