import resource
import stat
from contextlib import contextmanager

import pytest

from kit.base.errors import KitError
from kit.base.storage import naming_errors, write_atomically


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755, 0o444])
def test_a_file_keeps_its_mode(tmp_path, mode):
    path = tmp_path / "file"
    path.touch()
    path.chmod(mode)
    write_atomically(path, "new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


@pytest.mark.parametrize("name", ["old", "new"])
def test_a_write_with_no_room_names_the_file_and_changes_nothing(tmp_path, name):
    (tmp_path / "old").write_text("kept")
    with pytest.raises(KitError) as refusal, room_for(10), naming_errors("save it"):
        write_atomically(tmp_path / name, "x" * 100)
    assert str(refusal.value) == f"Cannot save it: File too large ({tmp_path / name})."
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "kept"}


def test_an_error_with_no_number_keeps_its_words():
    with pytest.raises(KitError, match=r"^Cannot copy: no room\.$"), naming_errors("copy"):
        raise OSError("no room")
