"""Searches of Python that match states or elide locks. In each failing program two orders of one
lock end in states that differ in just one thing, and each of the two is made to fail in turn."""

import threading
from types import SimpleNamespace

import pytest

import kit
from kit.engine.protocol.exchange import Feature
from kit.engine.search.conclusions import judge, start
from kit.engine.search.options import Options
from kit.engine.search.sweep import sweep
from kit.program.subject import Script, Subject
from kit.worker.worker import run_in_worker
from tests.support.places import PROGRAMS

PROGRAM = """
import queue, threading
class Box:
    n = 0
class Spy:
    def __setattr__(self, name, value):
        seen.append(value) if name == "n" else None
        object.__setattr__(self, name, value)
lock, seen, box, spy, table, texts = threading.Lock(), [], Box(), Spy(), {{}}, queue.Queue()
n, text, box.n, spy.n = 1, "", 1, 1
def one(lib):
    global n, text
    with lock:
        {}
    with lock:
        pass
def two(lib):
    global n, text
    with lock:
        {}
def scenario(lib):
    threads = [threading.Thread(target=each, args=(lib,)) for each in (one, two)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert {} != {}
"""
ORDERS = {
    "a product": ("n += 1", "n *= 3", "n", (6, 4)),
    "a store": ("n += 1", "n = 5", "n", (5, 6)),
    "a look": ("box.n += 1", "table[0] = box.n", "table[0]", (2, 1)),
    "a sum of the variable": ("n += n", "n += 1", "n", (3, 4)),
    "text": ("text += 'a'", "text += 'b'", "text", ("'ab'", "'ba'")),
    "a setter": ("spy.n += 1", "spy.n += 2", "seen[1]", (2, 3)),
    "a list": ("seen.append(7)", "seen.append(8)", "seen[1]", (7, 8)),
    "a dict's order": ("table['a'] = 1", "table['b'] = 1", "list(table)[0]", ("'a'", "'b'")),
    "a queue": ("texts.put(1)", "texts.put(2)", "texts.get()", (1, 2)),
}
EXTENSION = """
#include <Python.h>
static PyObject *kept;
static int last;
PyObject *made(void) { return Py_NewRef(kept = PyList_New(0)); }
void push(void) { PyList_Append(kept, Py_None); }
void push_true(void) { %s(kept, Py_True); }
void set(int value) { last = value; }
int get(void) { return last; }
"""
BY_POINTER = "static int (*append)(PyObject *, PyObject *) = PyList_Append; append"
CALLERS = """
import threading
def scenario(lib):
    items = lib.made()
    def first():
        {}
    other = threading.Thread(target=first)
    other.start()
    {}
    other.join()
    assert {} != {}
"""
CALLS = {
    "two calls": ("PyList_Append", "lib.push()", "lib.push_true()", "items[0]", (None, True)),
    "a pointer": (BY_POINTER, "lib.push()", "lib.push_true()", "items[0]", (None, True)),
    "what C made": ("PyList_Append", "items.append(1)", "lib.push()", "items[0]", (None, 1)),
    "C's variable": ("PyList_Append", "lib.set(1)", "lib.set(2)", "lib.get()", (1, 2)),
}


def matched(text, c=None, reduction=Feature.STATES):
    subject = Subject(Script("/matched.py", text), c and kit.Snippet(c), holds_gil=bool(c))
    executor, options = start(subject), Options()
    executor.use(executor.model.with_feature(reduction))
    return judge(executor, sweep(executor, options), options)


@pytest.mark.parametrize("reduction", [Feature.STATES, Feature.ELISION], ids=lambda each: each.name)
@pytest.mark.parametrize("case", ORDERS.values(), ids=ORDERS)
def test_an_order_that_leaves_a_mark_is_kept(case, reduction):
    *parts, results = case
    texts = (PROGRAM.format(*parts, result) + "scenario(None)" for result in (*results, -1))
    verdicts = [run_in_worker(matched, text, None, reduction).verdict for text in texts]
    assert verdicts == ["assertion", "assertion", "passed"]


@pytest.mark.parametrize("case", CALLS.values(), ids=CALLS)
def test_so_is_one_of_turns_with_the_gil(case):
    call, *parts, results = case
    texts = (CALLERS.format(*parts, result) for result in (*results, -1))
    verdicts = [run_in_worker(matched, text, EXTENSION % call).verdict for text in texts]
    assert verdicts == ["assertion", "assertion", "passed"]


@pytest.mark.parametrize("place", ["n", "box.n", "table[0]"])
def test_sums_are_alike_in_any_order(place):
    count = f"pass\n    for _ in range(6):\n        with lock: {place} += 1"
    text = PROGRAM.format(count, count, place, "0") + "table[0] = 0; scenario(None)"
    outcome = run_in_worker(matched, text)
    assert outcome.verdict == "passed"
    assert outcome.executions < 150  # of 6,435
    assert run_in_worker(matched, text, None, Feature.ELISION).executions == 1


@pytest.mark.parametrize(
    ("one", "two", "failure"),
    [
        ("n += (lock.release(), lock.acquire(), 1)[2]", "n += 1", "n != 2"),
        ("n += 1", "pass\n    with threading.Lock(): n += 1", "n != 2"),
        ("n += 1", "pass\n    n += 1", "n != 2"),
        ("n += 1", "pass\n    seen.append(lock.locked())", "not seen[-1]"),
        ("n += 1", "pass\n    seen.append(lock.acquire(False) and not lock.release())", "seen[-1]"),
    ],
)
def test_what_a_lock_does_not_cover_is_not_elided(one, two, failure):
    text = PROGRAM.format(one, two, f"bool({failure})", False) + "scenario(None)"
    assert run_in_worker(matched, text, None, Feature.ELISION).verdict == "assertion"


def test_nor_is_one_that_a_forked_child_could_find_held():
    fork = "pass\n    if not os.fork():\n        with lock: os._exit(0)\n    os.wait()"
    text = "import os" + PROGRAM.format("pass", fork, "n", 0) + "scenario(None)"
    assert run_in_worker(matched, text, None, Feature.ELISION).verdict == "deadlock"


def test_a_large_search_comes_to_elide_its_locks(outcome_of_file):
    result = outcome_of_file(PROGRAMS / "large/tally.py")
    assert result.verdict == "passed"
    assert result.executions < 100


def test_a_crowd_does_so_at_once_and_still_fails_by_an_order(outcome_of):
    text = (PROGRAMS / "counts/one_lock.py").read_text()
    assert outcome_of(text).executions == 2
    marking = text.replace("+= 1", "= self.value * 10 + int(threading.current_thread().name)")
    named = marking.replace("increment) for _ in range(N)", "increment, name=n) for n in '1234'")
    assert outcome_of(named.replace("== N", "!= 3142")).verdict == "assertion"
    assert outcome_of(named.replace("== N", "> 1000")).verdict == "passed"


def test_or_else_to_match_states(outcome_of):
    text = (PROGRAMS / "large/tally.py").read_text()
    result = outcome_of(f"{text}assert not guard.locked()\n")
    assert result.verdict == "passed"
    assert 400 < result.executions < 4000  # of 756,756


def three_callers(lib):
    class Array:
        pass

    class NumPy:
        core = SimpleNamespace(ndarray=Array)

        def major_version(self):
            return 1

    numpy, array = NumPy(), Array()

    def call():
        assert lib.is_array(numpy, array)

    others = [threading.Thread(target=call) for _ in range(2)]
    for other in others:
        other.start()
    call()
    for other in others:
        other.join()
    assert lib.lookup_count() == 1


@pytest.mark.slow
def test_three_python_threads_can_be_searched_as_they_take_turns_with_the_gil():
    merged = kit.incident("static-guard").variants["merged"]
    assert kit.explore(three_callers, merged, hold_gil=True).verdict == "passed"
