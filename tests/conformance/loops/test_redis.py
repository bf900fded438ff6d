"""The bug behind lesson 14, in the real releases."""

import pytest

from kit.cli import main
from tests.support.places import PROGRAMS

pytestmark = pytest.mark.slow

CHECK = ["check", str(PROGRAMS / "asyncio" / "cancelled_get.py"), "--seconds", "600"]


def test_a_timed_out_get_leaves_its_reply_for_the_next(install, capsys):
    install("redis==4.5.1")
    assert main(CHECK) == 1
    assert "fails the check “await client.get('bob') == b'bob'”" in capsys.readouterr().out


def test_the_third_fix_drops_the_connection(install, capsys):
    install("redis==4.5.5")
    assert main(CHECK) == 0, capsys.readouterr().out
