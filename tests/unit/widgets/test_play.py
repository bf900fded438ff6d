import re
import threading
from contextlib import closing
from xml.etree import ElementTree

import ipywidgets
import pytest

import kit
from kit.api.game import Game
from kit.base.places import HOME
from kit.program.source.declared import DeclaredSnippet
from kit.trace.verdict import Verdict
from kit.view.commentary import GOALS, label
from kit.view.picture.animation import PLOTLY_TYPE
from kit.widgets.saving import WIDGET_VIEW
from tests.unit.widgets.driving import (
    button,
    buttons,
    click,
    markup,
    run_until_blocked,
    text,
    widgets,
)

FIRST, SECOND = "print_then_scan", "scan_then_print"


def program(name):
    return kit.Snippet.from_files(HOME / "tests/programs/verdicts" / name)


@pytest.fixture(scope="module")
def shared_panel():
    snippet = DeclaredSnippet(program("lock_order_bug.c"), "Printing", "invented", {}, "office")
    with closing(kit.play(None, snippet)) as panel:
        yield panel


@pytest.fixture
def panel(shared_panel):
    click(shared_panel, "Reset")
    return shared_panel


def win(panel):
    run_until_blocked(panel, "main")
    click(panel, f"{FIRST}: lock printer")
    run_until_blocked(panel, SECOND)


def follow_hints(panel):
    for _ in range(200):
        if panel.result is None:
            click(panel, "Hint", "Which move?", "★")


def picture(panel):
    return ElementTree.fromstring(re.search("<svg.*</svg>", markup(panel), re.DOTALL)[0])


def test_a_button_says_what_comes_next_and_on_which_line_or_why_nothing_can(panel):
    assert "Reach a deadlock" in text(panel)
    assert "You are the scheduler" in text(panel)
    click(panel, f"{FIRST} has not been started")
    assert f"{FIRST} has not been started. Choose another move." in text(panel)
    run_until_blocked(panel, "main")
    assert "pthread_join(a, NULL);" in button(panel, f"main waits for {FIRST} to end").tooltip
    assert button(panel, FIRST).description == f"{FIRST}: lock printer"
    assert button(panel, FIRST).tooltip == "lock_order_bug.c:10  pthread_mutex_lock(&printer);"


def test_a_win_is_announced_and_recorded_and_its_schedule_replays(panel, recorded):
    assert panel.result is None
    win(panel)
    click(panel, "main waits", "Hint")
    assert "You broke it!" in text(panel)
    assert recorded == [("office", "broke", "deadlock")]
    schedule = re.search('kit-schedule">(.*?)<', markup(panel))[1]
    assert kit.replay(None, program("lock_order_bug.c"), schedule).trace == panel.result.trace


def test_a_clean_end_is_no_win(panel, recorded):
    for thread in ("main", FIRST, SECOND, "main"):
        run_until_blocked(panel, thread)
    assert "The program ended, and nothing failed. Try another order" in text(panel)
    assert recorded == []


def test_undo_and_reset_bring_back_exactly_what_was_shown(panel):
    def shown():
        return markup(panel), [each.description for each in buttons(panel)]

    start = shown()
    click(panel, "Undo")
    assert shown() == start
    click(panel, "main: start")
    after_one = shown()
    run_until_blocked(panel, FIRST)
    assert shown() != after_one
    click(panel, "Undo")
    assert shown() == after_one
    click(panel, "Reset")
    assert shown() == start


def test_a_hint_says_first_whether_and_only_then_how(panel):
    run_until_blocked(panel, "main")
    click(panel, "Hint")
    assert "can still be reached" in text(panel)
    assert not any("★" in each.description for each in buttons(panel))
    run_until_blocked(panel, FIRST)
    click(panel, "Hint", "Hint")
    assert "No failure can be reached from here. Undo" in text(panel)
    click(panel, "Undo")
    follow_hints(panel)
    assert "You broke it!" in text(panel)


def test_the_animation_stands_in_for_the_picture_until_the_next_move(panel):
    def outputs():
        return next(each for each in widgets(panel) if isinstance(each, ipywidgets.Output)).outputs

    click(panel, "Animate")
    assert (outputs(), "once it has failed or ended" in text(panel)) == ((), True)
    win(panel)
    click(panel, "Animate")
    assert len(outputs()[0]["data"][PLOTLY_TYPE]["frames"]) == len(panel.result.trace.steps)
    assert "<svg" not in markup(panel)
    click(panel, "Undo")
    assert (outputs(), "<svg" in markup(panel)) == ((), True)


def test_no_button_comes_goes_or_is_disabled_and_the_picture_keeps_its_size(panel):
    before, height = buttons(panel), picture(panel).get("height")
    for thread in ("main", FIRST, SECOND):
        run_until_blocked(panel, thread)
    click(panel, "Reset")
    win(panel)
    assert buttons(panel) == before
    assert not any(each.disabled for each in before)
    assert picture(panel).get("height") == height
    assert "WHO WAITS FOR WHOM" in "".join(picture(panel).itertext())


@pytest.mark.parametrize(
    ("error", "said"),
    [(OSError("<b>full"), "OSError: <b>full"), (KeyboardInterrupt, "Interrupted")],
)
def test_an_error_is_shown_and_play_goes_on(panel, monkeypatch, error, said):
    def fail(_):
        raise error

    monkeypatch.setattr(Game, "hint", fail)
    click(panel, "Hint")
    assert said in text(panel)
    win(panel)
    assert "You broke it!" in text(panel)


def test_what_is_stored_does_not_depend_on_the_play(panel):
    stored = panel._repr_mimebundle_()
    win(panel)
    with closing(kit.play(None, program("lock_order_bug.c"))) as other:
        for bundle in panel._repr_mimebundle_(), other._repr_mimebundle_():
            assert bundle | {WIDGET_VIEW: None} == stored | {WIDGET_VIEW: None}
    for kind in "text/plain", "text/html":
        assert "Reach a deadlock" in stored[kind]
        assert "Run this cell" in stored[kind]


def test_each_timeout_and_wake_up_has_a_button():
    def scenario():
        bell = threading.Condition()

        def wait():
            with bell:
                bell.wait(5)

        for name in "ab":
            threading.Thread(target=wait, name=name).start()
        with bell:
            bell.notify()

    with closing(kit.play(scenario)) as panel:
        assert "no order fails" in text(panel)
        for name in "ab":
            click(panel, f"main: start {name}")
            run_until_blocked(panel, name)
        assert button(panel, "a: time out on bell")
        run_until_blocked(panel, "main")
        assert button(panel, "main: signal bell, waking a")
        click(panel, "main: signal bell, waking b")
        assert "(waking b)" in text(panel)
        assert button(panel, "main")


def test_a_thread_that_starts_in_c_shows_its_code_before_it_has_run():
    def scenario(lib):
        threading.Thread(target=lib.count, name="counter").start()

    snippet = kit.Snippet("int total;\nvoid count(void) {\n    total++;\n}\n")
    with closing(kit.play(scenario, snippet)) as panel:
        click(panel, "main: start counter")
        assert "total++;" in button(panel, "counter").tooltip
        assert "total++;" in "".join(picture(panel).itertext())


def test_a_thread_that_waits_for_itself_shows_its_call_stack():
    def scenario():
        lock = threading.Lock()

        def descend(depth):
            with lock:
                descend(depth + 1)

        descend(0)

    with closing(kit.play(scenario)) as panel:
        run_until_blocked(panel, "main")
        assert "You broke it!" in text(panel)
        drawn = "".join(picture(panel).itertext())
        assert re.search("descend +wants it.*descend.*↳ this call +took it", drawn)


def test_names_messages_and_goals_stay_text():
    def scenario():
        def fail():
            raise ValueError("</svg><img src=x>")

        threading.Thread(target=fail, name='"><img src=y>').start()

    with closing(kit.play(scenario, goal="<img src=z> `x < 1`")) as panel:
        follow_hints(panel)
        assert "</svg><img src=x>" in text(panel)
        assert "<img src=z> x < 1" in text(panel)
        assert "<img" not in markup(panel)
        assert '"><img src=y>' in "".join(picture(panel).itertext())
        assert panel._repr_html_().count("<img") == 1


def test_every_verdict_has_a_goal_and_a_bad_goal_is_refused():
    assert len({GOALS[verdict] for verdict in Verdict}) == len(Verdict)
    with pytest.raises(kit.KitError, match="The goal must be a sentence"):
        kit.play(lambda: None, goal=3)


def test_a_lone_threads_unseen_moves_cost_no_clicks():
    def scenario():
        def count(tally):
            tally[0] += 1  # a switch matters here, but only for the tally that is shared

        for _ in range(5):
            count([0])
        shared = [0]
        worker = threading.Thread(target=count, args=(shared,), name="worker")
        worker.start()
        count(shared)
        worker.join()

    with closing(Game(scenario)) as game:
        labels = []
        while len(game.position.trace.threads) < 2:
            (option,) = game.position.threads[0].options
            labels.append(label(option))
            game.move(option)
    assert labels[-1] == "start worker"
    assert "go on" not in labels


CALLS_BACK = """#include <Python.h>
#include <pthread.h>
pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
void visit(PyObject *callback) {
    pthread_mutex_lock(&door);
    PyObject *answer = PyObject_CallNoArgs(callback);

    Py_XDECREF(answer);
    pthread_mutex_unlock(&door);
}
"""


def test_every_move_shows_something_and_a_wait_for_the_gil_is_at_its_call():
    def scenario(lib):
        threading.Thread(target=lib.visit, args=(lambda: None,)).start()
        lib.visit(lambda: None)

    with closing(Game(scenario, kit.Snippet(CALLS_BACK), hold_gil=True)) as game:
        while not game.position.is_over:
            options = [option for each in game.position.threads for option in each.options]
            assert "go on" not in map(label, options)
            game.move(game.hint().option)
        waits = game.position.trace.steps[-1].waits
    (for_the_gil,) = [wait for wait in waits if wait.target == "the GIL"]
    assert [frame.line for frame in for_the_gil.stack if frame.function == "visit"] == [6]
