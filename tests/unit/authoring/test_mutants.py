import ast

import pytest

from kit.base.errors import KitError
from kit.course.authoring.mutants.in_c import c_mutants
from kit.course.authoring.mutants.in_python import python_mutants
from kit.course.authoring.mutants.survey import FILE, mutants_by_answer, vouched_for
from kit.course.incidents.incident import load_incident

C = """\
int take(void) {
    pthread_mutex_lock(&m);
    assert(!closed);
    while (!ready) pthread_cond_wait(&c, &m);
    for (int i = 0; i < n; i++) run(i);
    taken = count;
    // café
    pthread_cond_broadcast(&c);
    return taken;
}
void peek(void) { std::lock_guard<std::mutex> held(m); if (n) look(); }
"""
PYTHON = """\
def take():
    '''Takes one.'''
    with lock:
        while not items:
            ready.wait()
    for job in jobs:
        job()
    done = True
    ready.notify_all()
"""


@pytest.mark.parametrize(
    ("change", "shows"),
    [
        ("in take, drop `taken = count;`", "run(i);\n    ;\n"),
        ("in take, move `taken = count;` below `pthread_cond_broadcast(&c);`", "(&c);\ntaken = c"),
        ("in take, pthread_cond_signal for pthread_cond_broadcast", "pthread_cond_signal(&c);"),
        ("in take, give up if `pthread_mutex_lock(&m);` would wait", "trylock(&m)) return {};"),
        ("in take, `if` for `while (!ready) pthread_cond_wait(&c, &m);`", "if (!ready) pthread"),
        ("in take, go once through `for (int i = 0; i < n; i++) run(i);`", "{ run(i); break; }"),
        ("in take, 0 for the value in `return taken;`", "return 0;"),
        ("in peek, always enter `if (n) look();`", "if (1) look();"),
        ("in peek, give up if `std::lock_guard<std::mutex> held(m);` would wait", "held) return;"),
    ],
)
def test_a_mistake_in_c(change, shows):
    assert shows in dict(c_mutants(C, is_cxx=True))[change]


@pytest.mark.parametrize(
    ("change", "shows"),
    [
        ("drop `job()`", "for job in jobs:\n        pass"),
        ("move `done = True` below `ready.notify_all()`", "notify_all()\n    done = True"),
        ("notify for notify_all", "ready.notify()"),
        (
            "give up if `with lock` would wait",
            "if not lock.acquire(False):\n        return\n    try",
        ),
        ("go without `with lock`", "\n    while not items:"),
        ("`if` for `while not items`", "if not items:"),
        ("go once through `for job in jobs`", "job()\n        break"),
        ("False for the value in `done = True`", "done = False"),
    ],
)
def test_a_mistake_in_python(change, shows):
    assert shows in dict(python_mutants(PYTHON))[f"in take, {change}"]


def test_assertions_and_docstrings_are_left_alone():
    assert all("assert(!closed)" in text for _, text in c_mutants(C, is_cxx=False))
    functions = (ast.parse(text).body[0] for _, text in python_mutants(PYTHON))
    assert {ast.get_docstring(f) for f in functions if hasattr(f, "name")} == {"Takes one."}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("right = [", "is not TOML"),
        ("format = 1", "should have"),
        ("[[right]]\nmutants = ['x']\nwhy = ' '", "says what makes them right"),
    ],
)
def test_a_mutant_is_not_right_without_a_reason(text, complaint, tmp_path):
    (tmp_path / FILE).write_text(text)
    with pytest.raises(KitError, match=complaint):
        vouched_for(tmp_path)


@pytest.mark.slow
def test_survivors_are_listed_until_they_are_explained(run_kit, team):
    folder = team / "data/incidents/seat-booking"
    for answer in folder.glob("answers/right-*"):
        answer.unlink()
    (folder / FILE).write_text("[[right]]\nwhy = 'None.'\nmutants = ['long gone']")
    (folder / "exercise.py").write_text("def looks_at_nothing(lib):\n    pass\n")
    by_answer = mutants_by_answer(load_incident(folder), folder)
    labels = [label for _, _, mutants in by_answer for label in mutants]

    report = run_kit("verify", "--mutants", status=1)
    survivors = [label for label in labels if f"Still passes: {label}\n" in report]
    assert any("give up if `pthread_mutex_lock" in label for label in survivors)
    assert "delete it: long gone" in report

    (folder / FILE).write_text(f"[[right]]\nwhy = 'For this test.'\nmutants = {survivors}")
    assert "No mutant passes unexplained." in run_kit("verify", "--mutants")
