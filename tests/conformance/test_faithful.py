"""Ordinary programs that fail on a real system, each beside a twin that does not.

A row may allow several verdicts, with `|` between them.
"""

import json

import pytest

from kit.cli import main
from tests.unit.cli.test_check import cases


@pytest.mark.parametrize(("arguments", "expected"), [*cases("faithful"), *cases("weak-memory")])
def test_gives_the_real_verdict_and_a_schedule_that_replays(capsys, arguments, expected):
    def check(*options):
        main(["check", *arguments, "--json", *options])
        return json.loads(capsys.readouterr().out)

    found = check("--seconds", "600")
    assert found["verdict"] in expected["verdict"].split("|"), found["summary"]
    if found["verdict"] not in ("passed", "inconclusive"):
        assert check("--replay", found["schedule"])["summary"] == found["summary"]
