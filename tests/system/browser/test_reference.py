"""A learner's way from the start page to a pattern, and on to its lesson."""

import pytest
from playwright.sync_api import expect

from tests.system.browser.lab import PATIENCE_SECONDS

pytestmark = pytest.mark.slow
expect.set_options(timeout=PATIENCE_SECONDS * 1000)


def test_the_reference_opens_rendered_in_the_working_copy(lab):
    lab.open("start-here.ipynb")
    page = lab.page
    expect(page.get_by_text("Part two", exact=True)).to_be_visible()
    page.get_by_role("link", name="from the symptom to the likely pattern").click()
    page.locator(".jp-Notebook:visible a[href*='patterns/lock-order.ipynb']").first.click()
    pattern = page.locator(".jp-Notebook:visible", has_text="Safe designs")
    expect(pattern.locator("h1")).to_be_visible()
    pattern.locator("a[href*='00-wal-lock-order']").first.click()
    page.wait_for_function(
        "jupyterapp.shell.currentWidget?.context?.path === '00-wal-lock-order.ipynb'"
    )
