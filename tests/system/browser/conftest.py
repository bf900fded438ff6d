import os
import shutil

import pytest

from tests.system.browser.lab import open_lab
from tests.system.browser.site import page, phone, site  # noqa: F401 (fixtures)


@pytest.fixture(scope="session")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        stop = pytest.fail if os.environ.get("KIT_REQUIRE_BROWSER") else pytest.skip
        stop("Chromium is not on the PATH. On Debian: apt-get install chromium")
    return found


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory, chromium):
    """Not for the whole session: while Playwright is open, nothing else can run an event loop."""
    with open_lab(tmp_path_factory.mktemp("lab"), chromium) as opened:
        yield opened


@pytest.fixture
def lab(shared_lab):
    yield shared_lab
    shared_lab.close_all()
