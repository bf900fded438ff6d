"""A recorded game under weak memory, played by the site's own scripts."""

import json
from contextlib import closing

import pytest
from playwright.sync_api import expect

from kit.api.game import Game
from kit.base.places import HOME
from kit.course.recording.games import record_game
from tests.system.browser.site import overflows
from tests.unit.view.weak_runs import program

pytestmark = pytest.mark.slow

ASSETS = HOME / "kit/site/assets"


def show(page, name):
    with closing(Game(*program(name))) as game:
        positions = [each.model_dump() for each in record_game(game, "", "").positions]
    data = json.dumps({"positions": positions, "sources": {}})
    page.set_content(
        '<meta name="viewport" content="width=device-width"><main style="padding:0 12px">'
        f'<div class="game"><script type="application/json">{data}</script></div></main>'
    )
    for sheet in "site", "content", "course", "game":
        page.add_style_tag(path=ASSETS / f"{sheet}.css")
    for script in "game-picture", "game":
        page.add_script_tag(path=ASSETS / f"{script}.js")
    page.evaluate("kitGame(document.querySelector('.game'), null, () => {})")


def test_reading_the_old_value_wins_on_a_phone(phone):
    def press(*names):
        for name in names:
            phone.get_by_role("button", name=name, exact=True).tap()

    show(phone, "message")
    press("start worker", "Run worker until blocked", "read done = 1, the newest")
    rows = phone.locator(".history tr", has_text="main can read")
    expect(rows).to_have_text(["main can read●", "main can read●●"])
    assert not overflows(phone)

    press("Run main until blocked")
    expect(phone.get_by_role("status")).to_contain_text("nothing failed")

    press("Undo", "Hint", "Which move?", "★ read result = 0, the old value")
    expect(phone.get_by_role("status")).to_contain_text("You broke it!")
