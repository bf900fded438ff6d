"""Fixtures for the exported site, opened from file://."""

import contextlib

import pytest
from playwright.sync_api import expect, sync_playwright

from kit.site.export import export
from tests.system.browser.lab import PATIENCE_SECONDS
from tests.unit.site.team import make_team

PHONE, LAPTOP = {"width": 360, "height": 740}, {"width": 1366, "height": 768}
_LEFT = "net::ERR_ABORTED"  # the test went on to another page before it had loaded
expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    team = tmp_path_factory.mktemp("team")
    make_team(team)
    with contextlib.chdir(team):
        export(team / "site")
    return team / "site"


@contextlib.contextmanager
def opened(chromium, **device):
    """Fails the test on any error, and on any request that is not for a file."""
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page(offline=True, color_scheme="light", **device)
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("requestfailed", lambda each: each.failure == _LEFT or problems.append(each.url))
        page.on("request", lambda each: each.url.startswith("file:") or problems.append(each.url))
        yield page
        browser.close()
    assert problems == []


@pytest.fixture
def page(chromium):
    with opened(chromium, viewport=LAPTOP) as page:
        yield page


@pytest.fixture
def phone(chromium):
    with opened(chromium, viewport=PHONE, has_touch=True, is_mobile=True) as page:
        yield page


def visit(page, path, rest=""):
    page.goto(path.as_uri() + rest)
    expect(page.locator(".player:not(.ready)")).to_have_count(0)


def visit_whole(page, path):
    visit(page, path)
    for button in page.get_by_role("button", name="Show everything").all():
        button.click()


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
