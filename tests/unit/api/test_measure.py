import json
import re
import signal
import time
from xml.etree import ElementTree

import plotly.graph_objects as go
import pytest

from kit.api.measure import Measurement, measure
from kit.base.errors import KitError
from kit.program.source.snippet import Snippet

PLOTLY = "application/vnd.plotly.v1+json"
SMALL = Snippet("static int calls; int cost(void) { return 10 * ++calls; }")
VARIANTS = {"small": SMALL, "large": SMALL.variant("int cost(void) { return 30 * ++calls; }")}


def test_a_workloads_own_figure_comes_from_a_fresh_process_each_time():
    costs = measure(lambda lib: lib.cost(), VARIANTS, unit="bytes", per=10, repeats=3)
    assert costs.samples == {"small": (1, 1, 1), "large": (3, 3, 3)}
    assert costs.ratio("large") == 3
    assert "large  3 bytes, 3.00× (from 3 to 3)" in repr(costs)


def test_without_a_unit_the_workload_is_timed():
    costs = measure(lambda lib: time.sleep(0.01) or -1, VARIANTS, repeats=1)
    assert costs.unit == "s"
    assert costs.median("small") >= 0.01


def test_variants_take_turns_and_take_turns_to_lead():
    clock = measure(lambda lib: time.monotonic(), VARIANTS, unit="s", repeats=2).samples
    assert clock["small"][0] < clock["large"][0] < clock["large"][1] < clock["small"][1]


@pytest.mark.parametrize("hold_gil", [False, True])
def test_c_keeps_the_gil_only_if_asked(hold_gil):
    probe = {"c": Snippet("#include <Python.h>\nint held(void) { return PyGILState_Check(); }")}
    held = measure(lambda lib: lib.held(), probe, unit="", repeats=1, hold_gil=hold_gil)
    assert held.median("c") == hold_gil


def test_the_build_is_optimised():
    probe = Snippet("int folded(void) { int n = 1; return __builtin_constant_p(n); }")
    assert measure(lambda lib: lib.folded(), {"c": probe}, unit="", repeats=1).median("c") == 1


@pytest.mark.parametrize(
    ("workload", "variants", "options", "cause"),
    [
        (lambda lib: 1 / (lib.cost() - 30), VARIANTS, {}, "failed on large: .*ZeroDivisionError"),
        (lambda lib: signal.pause(), VARIANTS, {"timeout": 0.1}, "still running on small"),
        (lambda lib: None, VARIANTS, {"unit": "bytes"}, "finite number"),
        (lambda lib: float("inf"), VARIANTS, {"unit": "bytes"}, "finite number"),
        (lambda: None, VARIANTS, {}, "one argument"),
        (print, {}, {}, "names to snippets"),
        (print, [SMALL], {}, "names to snippets"),
        (print, VARIANTS, {"per": 0}, "per must"),
    ],
)
def test_what_cannot_be_measured_is_refused(workload, variants, options, cause):
    with pytest.raises(KitError, match=cause):
        measure(workload, variants, **options)


def test_times_are_shown_in_a_fitting_unit():
    costs = Measurement("Time", "s", {"a": (2e-8, 3e-8, 9e-8), "b": (6e-8,) * 3})
    assert repr(costs).splitlines()[1:] == [
        "  a  30 ns, 1.00× (from 20 to 90)",
        "  b  60 ns, 2.00× (from 60 to 60)",
    ]


@pytest.mark.parametrize("baseline", [(0, 0, 0), (0, 0.01, 0.01), (-1, -1, -1)])
def test_there_is_no_ratio_to_nothing(baseline):
    costs = Measurement("Memory", "bytes", {"a": baseline, "b": (0, 0, 0)})
    assert costs.ratio("b") is None
    assert "×" not in json.dumps(costs._repr_mimebundle_(), ensure_ascii=False)


def test_the_chart_is_valid_and_names_stay_text():
    name = '<a href="x">$y$</a>'
    bundle = Measurement(name, name, {name: (1.0, 2.0, 4.0)})._repr_mimebundle_()
    figure = go.Figure(bundle[PLOTLY]["data"], bundle[PLOTLY]["layout"])
    assert (figure.data[0].x, figure.data[1].x) == ((2,), (1, 2, 4))
    assert not re.search(r"<a|\$", json.dumps(bundle[PLOTLY]))
    assert name in ElementTree.fromstring(bundle["image/svg+xml"]).itertext()


def test_a_ratio_is_never_rounded_to_nothing_or_given_to_six_digits():
    costs = Measurement("Wait", "s", {"a": (1.0,), "b": (0.000255,), "c": (1263.39,)})
    assert ", 0.00026×" in repr(costs)
    assert ", 1,263×" in repr(costs)
