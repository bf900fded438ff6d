"""The stand-ins behave as the real modules do, errors included."""

import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).with_name("programs")
SCRIPTS = sorted(path.name for path in PROGRAMS.glob("*.py") if path.name != "expect.py")


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_ends_alike_with_and_without_the_scheduler(name, outcome_of_file):
    native = subprocess.run(
        [sys.executable, "-B", PROGRAMS / name], capture_output=True, text=True, check=False
    )
    assert native.stdout.endswith("the end\n"), native.stderr
    outcome = outcome_of_file(PROGRAMS / name)
    assert outcome.verdict == "passed", outcome.summary
    assert outcome.trace.output.endswith("the end\n")
