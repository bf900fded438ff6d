"""The class itself is a command of its own: `python -m tests.system.classroom.hub`."""

import pytest

from tests.system.classroom.server import refuse_unless_free


def test_an_account_that_exists_is_never_taken_over():
    with pytest.raises(SystemExit, match=r"already an account, .* named root"):
        refuse_unless_free(["root"])
