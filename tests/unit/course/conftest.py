import shutil

import pytest

from kit.base import places
from kit.base.places import STATE
from kit.course.workspace import working_copy


@pytest.fixture(autouse=True)
def no_real_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(working_copy, "default_folder", lambda: tmp_path / "default")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, which the test runs in."""
    path = tmp_path / "my course"
    (path / STATE).mkdir(parents=True)
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A copy of notebooks/ with one lesson, which a test may change."""
    path = tmp_path / "notebooks"
    path.mkdir()
    for name in ("03-flight-recorder.ipynb", places.START_PAGE):
        shutil.copy(places.NOTEBOOKS / name, path)
    monkeypatch.setattr(places, "NOTEBOOKS", path)
    return path
