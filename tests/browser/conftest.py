import os
import shutil

import pytest

from tests.browser.lab import open_lab


@pytest.fixture
def lab(tmp_path):
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None:
        stop = pytest.fail if os.environ.get("KIT_REQUIRE_BROWSER") else pytest.skip
        stop("Chromium is not on the PATH. On Debian: apt-get install chromium")
    with open_lab(tmp_path, chromium) as opened:
        yield opened
