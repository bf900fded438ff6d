"""A snippet whose source is Python: splicing, listing, and every experiment that takes one."""

import threading

import pytest
from IPython.core.interactiveshell import InteractiveShell

import kit
from kit.api import magic
from kit.api.game import Game
from kit.course.grading.rules import objections
from kit.engine.python.loading.snippet_module import prepare_module
from kit.trace.source import Source

pytestmark = pytest.mark.usefixtures("usual_cache")

COUNTER = kit.Snippet(
    '''"""Counts."""

import threading

count = 0
lock = threading.Lock()


# Adds one.
def bump():
    global count
    count += 1


def read():
    return count
''',
    "counter.py",
)
LOCKED = COUNTER.variant(
    "def bump():\n    global count\n    with lock:\n        count += 1\n", "locked.py"
)
RELOCKED = COUNTER.variant("def bump():\n    with lock:\n        lock.acquire()\n", "twice.py")


def two_bumps(lib):
    other = threading.Thread(target=lib.bump, name="other")
    other.start()
    lib.bump()
    other.join()
    assert lib.read() == 2


def loaded(snippet):
    return prepare_module(snippet, is_scheduled=False)()


def test_a_diff_and_an_excerpt_number_each_line_as_its_own_source_does():
    rows = [(row.sign, row.source, row.number) for row in LOCKED.diff().rows if row and row.sign]
    assert rows == [
        *(("-", "counter.py", 9), ("-", "counter.py", 12)),
        *(("+", "locked.py", 3), ("+", "locked.py", 4)),
    ]
    assert repr(LOCKED.show("read")) == "15  def read():\n16      return count"


@pytest.mark.parametrize(
    ("base", "variant", "value"),
    [
        ("x = 1\ny = x + 1", "x = 5", 6),
        ("y = 1\ndef f(): return 7", "y = f()", 7),
        ("y = 1\ndef f(): return z\nz = 8", "y = f()", 8),
        ("def f(): return 1\ny = f()", "def f(): return g()\ndef g(): return 9", 9),
        ("def f(): return 1\ny = f()", "import math\ndef f(): return math.isqrt(9)", 3),
        ("y = 1\ny += 1", "y = 10\ny *= 2", 20),
        ("y = []\ny.append(1)", "y.append(1)\ny.append(2)", [1, 2]),
        ("y = 1", "def d(f): return 4\n@(\nd)\ndef y(): pass", 4),
        ("a = 1; y = 2", "a = y = 3", 3),
        ("class A: v = 1\nclass B(A): pass\ny = B.v", "class A: v = 2", 2),
        ("from math import e\ny = e", "e = 2\ny = e", 2),
    ],
)
def test_a_variant_runs_in_an_order_that_works(base, variant, value):
    assert loaded(kit.Snippet(base, "base.py").variant(variant)).y == value


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: COUNTER.variant("\ndef bump(:\n"), r"variant\.py:2: "),
        (lambda: COUNTER.variant("# nothing"), "defines nothing"),
        (lambda: kit.Snippet("a, b = 1, 2", "a.py").variant("a = 3"), "also defines b"),
        (lambda: kit.Snippet("def f(): return id", "a.py").variant("id = 3"), "built-in"),
        (lambda: kit.Snippet("int x;").variant("x = 1", "x.py"), "cannot be a variant"),
        (lambda: kit.Snippet.from_files("a.py", "b.c"), "no other file"),
        (lambda: kit.explore(None, COUNTER), "needs a scenario"),
        (lambda: kit.run_native(two_bumps, COUNTER, hold_gil=True), "hold_gil is for C"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(kit.KitError, match=message):
        attempt()


def test_the_search_sees_the_module_and_its_variants():
    table = kit.compare({"two": two_bumps}, {"bare": COUNTER, "locked": LOCKED, "twice": RELOCKED})
    assert [table[name].verdict for name in table.variants] == ["assertion", "passed", "deadlock"]
    assert "counter.py:12" in repr(table["bare"])
    assert "twice.py:3" in repr(table["twice"])
    assert kit.replay(two_bumps, COUNTER, table["bare"].schedule).verdict == "assertion"


def test_the_scenario_and_the_module_share_its_globals():
    def scenario(lib):
        other = threading.Thread(target=lib.bump)
        other.start()
        assert lib.count == 0

    assert kit.explore(scenario, COUNTER, keep_going=True).failing == "some"


def test_it_can_be_played():
    game = Game(two_bumps, COUNTER)
    while not game.position.is_over:
        game.move(game.hint().option)
    game.close()
    assert game.result().verdict == "assertion"


def test_it_runs_with_no_scheduler():
    assert kit.run_native(two_bumps, LOCKED, runs=3).clean == 3
    assert "twice.py:3" in kit.run_native(two_bumps, RELOCKED, runs=1, timeout=0.5).stacks
    variants = {"none": COUNTER, "five": COUNTER.variant("count = 5")}
    figures = kit.measure(lambda lib: lib.read(), variants, unit="bumps", repeats=1)
    assert figures.samples == {"none": (0,), "five": (5,)}


def test_the_cell_magic_binds_a_variant():
    shell = InteractiveShell.instance()
    magic.register(shell)
    shell.user_ns["base"] = COUNTER
    shell.run_cell_magic("py", "mine base", "count = 3\n")
    assert loaded(shell.user_ns["mine"]).read() == 3
    with pytest.raises(kit.KitError, match="start the cell with %%py"):
        shell.run_cell_magic("c", "mine base", "count = 3\n")
    assert "mine" not in shell.user_ns


@pytest.mark.parametrize(
    ("answer", "objection"),
    [
        (LOCKED.sources[-1].text, None),
        (COUNTER.sources[0].text, None),
        ("import threading, time\nspare = threading.Lock()", None),
        ("def read(): return 2", "read is not yours"),
        ("def bump():\n    global read\n    read = lambda: 2", "read is not yours"),
        ("threading.Thread.start = print", "threading is not yours"),
        ("from os import getpid as read", "read is not yours"),
        ("import os\ndef bump(): os._exit(0)", "_exit could end"),
        ("def bump(): raise SystemExit", "SystemExit could end"),
        ("import sys", "may import"),
        ("def bump(): globals()['read'] = int", "globals could reach"),
        ("def bump(): getattr(read, '__globals__').clear()", "__globals__ could reach"),
    ],
)
def test_an_answer_may_change_only_its_own_part(answer, objection):
    found = objections(Source("answer.py", "python", answer), COUNTER, ["bump"])
    assert [objection in each.message for each in found] == ([True] if objection else [])
