import shutil

import pytest

from kit.program.compile.build import build
from kit.program.compile.cache import cache_folder
from kit.program.debuginfo.debug_info import DebugInfo
from kit.program.debuginfo.prototypes import open_library


@pytest.fixture(autouse=True)
def this_runs_cache(request, tmp_path_factory, monkeypatch):
    """So that nothing compiled or read by an earlier run is taken on trust."""
    if "usual_cache" not in request.fixturenames:
        monkeypatch.setenv("KIT_CACHE", str(tmp_path_factory.getbasetemp() / "build cache"))


@pytest.fixture
def usual_cache():
    """For a test that searches: in a new cache it would have to build the scheduler."""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty one."""
    monkeypatch.setenv("KIT_CACHE", str(tmp_path / "build cache"))
    return cache_folder()


@pytest.fixture
def load():
    def load(snippet, **options):
        path = build(snippet, compile_flags=())
        return open_library(path, DebugInfo.load(path), **options)

    return load


@pytest.fixture(params=["default", "clang"])
def compiler(request, monkeypatch):
    if request.param == "clang":
        if not shutil.which("clang"):
            pytest.skip("clang is not installed")
        monkeypatch.setenv("CC", "clang")
