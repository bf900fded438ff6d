import copy
import html
import json
import os
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from itertools import groupby
from xml.etree import ElementTree

import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit.trace.source import Location, Source
from kit.trace.steps import Action, Effect, Step
from kit.view.fields import effects_by_field
from kit.view.findings import summary
from kit.view.markup import ALARM
from kit.view.moments import moments
from kit.view.picture.animation import PLOTLY_TYPE, Animation
from kit.view.picture.code_lines import rows_of
from kit.view.picture.lettering import Tone, fit, text_width, wrap
from kit.view.picture.page import result_page
from kit.view.picture.scene import WIDTH, Font, Mark, Size
from kit.view.picture.storyboard import storyboard
from kit.view.wording import source_line
from tests.unit.view.runs import MARKUP, NAMES, outcome, parting


def animation(name):
    return Animation(outcome(name).trace, parting(name))


def figure(name):
    return animation(name)._repr_mimebundle_()[PLOTLY_TYPE]


def jump(data, frames, name):
    """What plotly shows when the slider goes from `data` to the frame `name`."""
    frame = next(frame for frame in frames if frame["name"] == name)
    data = jump(data, frames, frame["baseframe"]) if "baseframe" in frame else copy.copy(data)
    for number, fields in zip(frame["traces"], frame["data"], strict=True):
        data[number] = data[number] | fields
    return data


def words(data):
    texts = (text for trace in data for text in trace.get("text", []))
    return html.unescape(re.sub("<[^>]*>", "", "\n".join(texts).replace("<br>", " ")))


@pytest.mark.parametrize("name", NAMES)
def test_any_trace_gives_a_valid_figure_and_still(name):
    bundle = animation(name)._repr_mimebundle_()
    drawn = bundle[PLOTLY_TYPE]
    go.Figure(data=drawn["data"], layout=drawn["layout"], frames=drawn["frames"])
    assert drawn["layout"]["template"] == {}
    assert len(drawn["frames"]) <= 100
    assert ElementTree.fromstring(bundle["image/svg+xml"]).tag.endswith("svg")
    assert set(bundle) == {PLOTLY_TYPE, "image/svg+xml", "text/plain"}


@pytest.mark.parametrize("name", NAMES)
def test_nothing_is_drawn_outside_the_picture(name):
    board = storyboard(outcome(name).trace, parting(name))
    for scene in board.scenes:
        for pen, shapes in scene.shapes.items():
            for shape in shapes:
                assert all(0 <= x <= WIDTH and 0 <= y <= board.height for x, y in shape.points)
                if isinstance(pen, Font) and not pen.mono and pen.sizes is not Size.WIDE:
                    for line in shape.lines:
                        width = text_width("".join(span.text for span in line), pen.size)
                        share = {"start": 0, "middle": 0.5, "end": 1}[pen.align]
                        assert 0 <= shape.points[0][0] - share * width <= WIDTH - width


def test_a_frame_looks_the_same_from_wherever_the_slider_came():
    drawn = figure("lost update")
    frames = drawn["frames"]
    pictures = [jump(drawn["data"], frames, frame["name"]) for frame in frames]
    assert pictures[-1] == drawn["data"]
    for frame, picture in zip(frames, pictures, strict=True):
        assert f"Step {frame['name']} of {len(frames)}" in words(picture)
        assert all(jump(start, frames, frame["name"]) == picture for start in pictures)
        assert all(trace["x"] and all(trace.get("text", "-")) for trace in picture)


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("deadlock", ["WHO WAITS", "held by", "pthread_mutex_lock(&left);", "passing run parts"]),
        ("self-deadlock", ["which it holds itself", "held by"]),
        ("ended holder", ["has ended"]),
        ("no signal", ["no signal yet"]),
        (
            "lost update",
            ["WHAT HAPPENED TO  total", "the failing thread reads", "total = seen + 1;", "reads 0"],
        ),
        ("long", ["the cause", "free(cell);", "return *cell;", "folded"]),
        ("crowd", ["12 other threads"]),
        ("markup", [MARKUP]),
        ("way back", ["HOW main CAME BACK TO door", "descend  wants it", "↳ grab  took it"]),
        ("spinner", ["SPINS, HOLDING", "await_ready  spins here", "holds any of 4 other locks"]),
        ("own write", ["writes 1  in fill", "in wipe ← main"]),
        ("dead thread's local", ["lender ends", "ended at step"]),
        ("null pointer", ["WHAT HAPPENED TO  current", "main writes NULL", "NULL from current"]),
        ("never set", ["after reading NULL from never_set"]),
        ("many increments", ["reads 11  out of date by step", "overwritten at step"]),
        ("late call", ["and nobody read it", "queue.append(42)"]),
        ("handle in a struct", ["writes slot.handle = "]),
        ("stuck child", ["keeper  was not copied by the fork"]),
        ("stuck parent", ["back in the parent", "keeper  waits for never"]),
    ],
)
def test_both_pictures_open_on_the_failure(name, phrases):
    bundle = animation(name)._repr_mimebundle_()
    still = "".join(ElementTree.fromstring(bundle["image/svg+xml"]).itertext())
    for phrase in [summary(outcome(name)), *phrases]:
        assert phrase in words(bundle[PLOTLY_TYPE]["data"])
        assert phrase.replace(" ", "") in still.replace(" ", "")  # its lines have none between


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("size", [Size.NARROW, Size.WIDE])
def test_the_line_that_runs_is_whole_and_any_other_is_cut_with_a_sign(name, size):
    trace = outcome(name).trace
    board = storyboard(trace, None)
    lines = {"".join(line.split()) for each in trace.sources for line in each.text.split("\n")}
    for index, scene in zip(board.steps, board.scenes, strict=False):
        pens = [pen for pen in scene.shapes if getattr(pen, "mono", False) and size in pen.sizes]
        shown = []
        for number, *code in (row for pen in pens for row in scene.shapes[pen][0].lines):
            shown += [""] * bool(number.text.strip())
            shown[-1] += "".join("".join(span.text for span in code).split())
        assert all(line in lines or line.endswith("…") for line in shown)
        if running := "".join(source_line(trace, trace.steps[index].stack).split()):
            assert running in shown


@pytest.mark.parametrize(
    ("language", "code", "expected"),
    [
        (
            "c",
            'if (x) f("a // b", 2); // if',
            {"if": "KEYWORD", '"a // b"': "LITERAL", "2": "LITERAL", "// if": "MUTED"},
        ),
        ("python", 'x = """\nif"""  # \'', {'if"""': "LITERAL", "# '": "MUTED"}),
    ],
)
def test_source_has_syntax_colours(language, code, expected):
    (row,) = rows_of(Source("code", language, code), code.count("\n") + 1, 0, 80, 1)
    assert {span.text: span.tone.name for span in row if span.tone is not Tone.PLAIN} == expected


@pytest.mark.parametrize("name", NAMES)
def test_a_picture_of_a_few_threads_fits_a_laptop(name):
    tallest = 600 if len(outcome(name).trace.threads) <= 4 else 700
    assert figure(name)["layout"]["height"] - 56 + 34 <= tallest  # with the player's controls


def test_a_place_in_a_cell_is_named_by_its_function():
    assert str(Location("check cell 2", 7, "check")) == "line 7 in check"
    assert str(Location("fuel cell.py", 7, "check")) == "fuel cell.py:7"


def test_the_call_that_took_the_lock_is_named_once_however_tall_the_stack():
    shown = words(figure("re-entry")["data"]).splitlines()
    (frames,) = [text for text in shown if "wants it" in text]
    assert frames.count("handle") == 2
    assert "handle ↳ this call  took it" in frames


def test_a_write_shows_the_value_that_it_replaced():
    drawn = figure("lost update")
    shown = [words(jump(drawn["data"], drawn["frames"], f["name"])) for f in drawn["frames"]]
    assert re.findall(r"\d → \d", "".join(shown)) == ["0 → 1", "1 → 1"]


def test_no_stale_value_outlives_a_write_to_its_struct_or_a_free():
    def last_values(name):
        trace = outcome(name).trace
        (last,) = moments(trace, [len(trace.steps) - 1])
        return {name: value.now for name, value in last.values.items()}

    values = last_values("struct")
    assert (values["here.x"], values["here.y"]) == ("0", "6")
    assert "here" not in values
    assert last_values("long")["*cell"] == "freed"


def test_a_vanished_thread_is_gone_in_the_child_and_back_in_the_parent():
    trace = outcome("stuck parent").trace
    fates = [moment.fate("keeper") for moment in moments(trace, list(range(len(trace.steps))))]
    assert [fate for fate, _ in groupby(fates)] == [None, "was not copied by the fork", None]


def test_a_stack_has_a_row_for_each_frame_and_one_where_the_lock_was_taken():
    scene = storyboard(outcome("way back").trace, None).scenes[-1]
    (frames,) = scene.shapes[Font("frames", 11)]
    assert [line[0].text for line in frames.lines] == [*["descend"] * 3, "enter", "↳ grab", "main"]


def test_a_struct_write_gives_each_listed_field_its_value():
    write = Effect(Action.WRITE, "*p", '{name="a, b", at={x=1, y=-2}, ...}')
    fields = {each.target: each.value for each in effects_by_field(Step("main", (), (write,)))}
    assert fields == {"*p": write.value, "p->name": '"a, b"', "p->at.x": "1", "p->at.y": "-2"}


def test_a_name_is_not_broken_if_it_fits_on_a_line():
    name = "cache_DO_NOT_USE.entries"
    assert wrap(f"it reads {name}", text_width(name, 12) + 1, 12, 2) == ["it reads", name]
    assert wrap(name, text_width(name, 12) - 1, 12, 2) == ["cache_DO_NOT_USE.", "entries"]


def test_a_trace_with_no_steps_or_no_stacks_is_drawn():
    trace = outcome("deadlock").trace
    empty = Animation(replace(trace, steps=(), failure=None))._repr_mimebundle_()
    assert "no steps" in words(empty[PLOTLY_TYPE]["data"])
    steps = tuple(replace(step, stack=(), waits=()) for step in trace.steps)
    bare = Animation(replace(trace, steps=steps, sources=()))._repr_mimebundle_()
    assert "outside the program's own code" in words(bare[PLOTLY_TYPE]["data"])


def test_a_hang_is_marked_on_the_lane_of_its_cycle_and_not_a_bystanders():
    trace = outcome("bystander").trace
    assert trace.steps[-1].thread == "late"
    shapes = storyboard(trace, None).scenes[-1].shapes
    (cross,) = shapes[Mark("x", ALARM, 13)]
    lanes = {label.lines[0][0].text: label.points[0][1] for label in shapes[Font("lanes")]}
    assert min(lanes, key=lambda name: abs(lanes[name] - cross.points[0][1])) == "main"


def test_long_stacks_take_the_place_of_the_variables_in_the_last_frame():
    drawn = figure("deep spinners")
    before = jump(drawn["data"], drawn["frames"], drawn["frames"][-2]["name"])
    assert "VARIABLES" in words(before)
    assert "VARIABLES" not in words(drawn["data"])
    assert words(drawn["data"]).count("spins here") == 2
    assert drawn["layout"]["height"] < 620


def test_markup_reaches_neither_plotly_nor_the_page():
    drawn = figure("markup")
    stored = json.dumps([drawn["data"], drawn["frames"]])
    assert not re.search(r"<script|%\{x|\$", stored)
    page = result_page(outcome("markup"), MARKUP, MARKUP, f"Likely {MARKUP}")
    assert "<p>Likely &lt;script&gt;" in page
    assert "<script><b>" not in page
    assert not re.search(r"<(script|link|img)[^>]* (src|href)=\"http", page.split("<script>")[0])


@pytest.mark.parametrize("name", ["deadlock", "long", "crowd"])
def test_the_player_captions_each_frame_with_its_own_step(name):
    trace, drawn = outcome(name).trace, figure(name)
    *captions, last = drawn["layout"]["meta"]["kit"]["captions"]
    for frame, caption in zip(drawn["frames"][:-1], captions, strict=True):
        assert caption.startswith(f"Step {frame['name']} of ")
        assert f". {trace.steps[int(frame['name']) - 1].thread} " in caption
    assert last.endswith(summary(outcome(name)))


def test_the_bytes_do_not_depend_on_the_process():
    script = (
        "import json, pickle, sys;"
        "print(json.dumps(pickle.load(sys.stdin.buffer)._repr_mimebundle_()))"
    )
    for seed in "12":
        printed = subprocess.check_output(
            [sys.executable, "-c", script],
            input=pickle.dumps(animation("crowd")),
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        assert printed.decode().strip() == json.dumps(animation("crowd")._repr_mimebundle_())


def test_a_figure_stores_about_4_kb_a_frame():
    bundle = animation("crowd")._repr_mimebundle_()
    stored = json.dumps({"cells": [{"outputs": [{"data": bundle}]}]}, indent=1, ensure_ascii=False)
    frames = len(bundle[PLOTLY_TYPE]["frames"])
    assert frames >= 60
    assert len(stored.encode()) < frames * 250_000 / 60


def test_a_notebook_gets_the_transcript_as_an_output_of_its_own(monkeypatch):
    outputs = []
    monkeypatch.setattr("IPython.display.publish_display_data", outputs.append)
    animation("deadlock")._ipython_display_()
    picture, transcript = outputs
    assert PLOTLY_TYPE in picture
    assert transcript["text/html"].startswith("<details><summary")
    assert "main locks left" in transcript["text/html"]


@given(st.text(max_size=200), st.integers(30, 400))
def test_fitted_text_fits(text, room):
    for line in [fit(text, room, 12), *wrap(text, room, 12, 3)]:
        assert text_width(line, 12) <= room + 1e-6


def last_scene_words(name):
    drawn = figure(name)
    return words(jump(drawn["data"], drawn["frames"], drawn["frames"][-1]["name"]))


def test_what_happened_to_a_lock_leaves_out_other_steps():
    shown = last_scene_words("freed lock")
    assert "frees door" in shown
    assert "writes bystander" not in shown


@pytest.mark.parametrize("name", NAMES)
def test_a_short_wait_is_not_labelled_with_half_a_phrase(name):
    assert not re.search("^(for|on) ", last_scene_words(name), re.MULTILINE)
