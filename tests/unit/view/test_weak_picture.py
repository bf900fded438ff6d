"""The panel of stores, and what the other panels say of a run that misses one."""

from dataclasses import replace

import pytest

from kit.view.moments import moments
from kit.view.picture.scene import WIDTH, Font, Mark, Stroke
from kit.view.picture.storyboard import storyboard
from tests.unit.view.runs import outcome
from tests.unit.view.weak_runs import WEAK_NAMES, result


def board(name):
    return storyboard(result(name).trace, result(name).outcome.parting)


def texts(scene, role=None):
    """Each with the point at which it is written."""
    return [
        (" ".join("".join(span.text for span in line) for line in shape.lines), shape.points[0])
        for pen, shapes in scene.shapes.items()
        if isinstance(pen, Font) and role in (None, pen.role)
        for shape in shapes
    ]


def arrows(scene):
    pens = (pen for pen in scene.shapes if isinstance(pen, Stroke) and pen.arrow)
    return [shape.points for pen in pens for shape in scene.shapes[pen]]


@pytest.mark.parametrize("name", WEAK_NAMES)
def test_the_last_frame_shows_the_miss_and_every_frame_fits(name):
    drawn = board(name)
    assert len(texts(drawn.scenes[-1], "missed")) == 1
    assert drawn.height <= 550
    shapes = [shape for scene in drawn.scenes for each in scene.shapes.values() for shape in each]
    assert all(0 <= x <= WIDTH and 0 <= y <= drawn.height for s in shapes for x, y in s.points)


def test_a_stale_read_has_an_arrow_out_of_the_store_that_it_read():
    *_, before, last = board("message").scenes
    (source, (x, y)), (newest, (further, _)), *_ = texts(last, "stores")
    assert (source, newest) == ("0 initial", "42 worker")
    assert texts(last, "missed")[0][0] == "main reads this at step 6, missing 42"
    ((tail, head),) = arrows(last)
    assert tail[0] == head[0] == x < further
    assert head[1] < tail[1] < y
    assert not arrows(before)


def test_dots_show_what_a_thread_can_still_read():
    scene = board("message").scenes[-1]
    dots = [s.points[0] for pen, each in scene.shapes.items() if _is_dot(pen) for s in each]
    readable = [name for name, (x, y) in texts(scene, "stores") if _has_dot_under(dots, x, y)]
    assert readable == ["0 initial", "42 worker", "1 worker"]


def _is_dot(pen):
    return isinstance(pen, Mark) and pen.symbol == "circle"


def _has_dot_under(dots, x, y):
    return any(dot[0] == x and y < dot[1] < y + 40 for dot in dots)


def test_a_late_store_is_drawn_before_the_one_that_was_made_first():
    scene = board("late store").scenes[-1]
    stores = texts(scene, "stores")[:3]
    assert [name for name, _ in stores] == ["0 initial", "2 other", "1 main"]
    ((tail, head),) = arrows(scene)
    assert head[0] == stores[1][1][0]
    assert tail[1] < head[1]


def test_of_many_stores_the_one_read_and_the_newest_are_kept():
    names = [name for name, _ in texts(board("many stores").scenes[-1], "stores")]
    assert (names[0], names[2]) == ("200000000 other", "800000000 other")


@pytest.mark.parametrize(
    ("name", "variable", "value"),
    [("message", "result", "42"), ("late store", "x", "1"), ("late update", "x", "5")],
)
def test_a_variables_value_is_its_newest_store(name, variable, value):
    trace = result(name).trace
    missing = next(n for n, step in enumerate(trace.steps) if any(e.missed for e in step.effects))
    (moment,) = moments(trace, [missing])
    assert moment.values[variable].now == value
    assert moment.values[variable].written_at < missing


def test_a_run_whose_stores_were_not_followed_is_still_drawn():
    trace = result("message").trace
    steps = tuple(replace(step, histories=()) for step in trace.steps)
    assert not texts(storyboard(replace(trace, steps=steps), None).scenes[-1], "stores")


def test_a_run_that_misses_nothing_has_no_such_panel():
    for trace in result("message", "tso").trace, outcome("deadlock").trace:
        assert not any("STORES" in text for text, _ in texts(storyboard(trace, None).scenes[-1]))
