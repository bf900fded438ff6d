import pytest

import kit
from kit.trace.steps import Action


@pytest.mark.parametrize(
    ("body", "verdict", "words"),
    [
        ("int *p = malloc(8); p[1] = 1; free(p);", "passed", ""),
        ("int *p = malloc(8); p[2] = 1;", "crash", "writes p[2], which is outside"),
        ("int *p = malloc(8); n = p[-1];", "crash", "reads p[-1], which is outside"),
        ("int *p = malloc(4); free(p); n = *p;", "use-after-free", "reads *p after"),
        ("int *p = malloc(4); free(p); free(p);", "use-after-free", "frees p a second time"),
        ("int *p = malloc(4); realloc(p, 8); *p = 1;", "use-after-free", "writes *p after"),
        ('char *s = strdup("hi"); free(s); printf("%d %s", 1, s);', "use-after-free", "s[0]"),
        ("int *p = malloc(4); assert(*p == 0);", "assertion", "*p == 0"),
        ("int *p = calloc(1, 4); assert(*p == 0);", "passed", ""),
        ("free(&n);", "crash", "frees n, which malloc did not return"),
        ("int *p = 0; *p = 1;", "crash", "null pointer"),
        ("n = 7 / n;", "crash", "divides by zero"),
        ("a(0);", "crash", "overflows its stack"),
        ("abort();", "assertion", "abort()"),
    ],
)
def test_faults_are_named_with_their_line(c_threads, body, verdict, words):
    result = c_threads("int n;", body)
    assert result.verdict == verdict
    if words:
        assert words in result.summary
        assert "at snippet.c:18" in result.summary


def test_a_free_conflicts_with_an_earlier_use(c_threads):
    result = c_threads("int *p, n;", "n = p[3];", "free(p);", before="p = calloc(4, 4);")
    assert result.verdict == "use-after-free"
    cause = result.trace.steps[result.trace.failure.cause]
    assert (cause.thread, cause.effects[-1].action) == ("b", Action.FREE)


def test_a_mutex_in_freed_memory(c_threads):
    use = "pthread_mutex_lock(p); pthread_mutex_unlock(p);"
    result = c_threads("pthread_mutex_t *p;", use, use + "free(p);", before="p = calloc(1, 64);")
    assert result.verdict == "use-after-free"


def test_double_checked_locking_needs_a_switch_between_plain_accesses(c_threads):
    get = "if (!ready) { lock(); if (!ready) { ready = 1; value = 7; } unlock(); } assert(value);"
    assert c_threads("int ready, value;", get, get).verdict == "assertion"


@pytest.mark.parametrize(
    "write", ["s = one;", "memcpy(&s, &one, sizeof s);", "memset(&s, 1, sizeof s);"]
)
@pytest.mark.parametrize("padding", ["", "long pad[9];"])
def test_a_whole_struct_can_change_between_two_reads(c_threads, write, padding):
    shared = f"struct {{ int x, y; {padding} }} s, one = {{1, 1}};"
    result = c_threads(shared, "int x = s.x; assert(x == s.y);", write, allow_races=True)
    assert result.verdict == "assertion"


def test_a_struct_copy_is_read_and_written_in_one_step(c_threads):
    result = c_threads(
        "struct { long x, y; } from, to;",
        "to = from;",
        "from.x = 1; to.x = 2;",
        after="assert(to.x != 1);",
    )
    assert result.verdict == "assertion"


def test_neighbouring_bytes_do_not_race(c_threads):
    result = c_threads("char flags[2];", "flags[0] = 1;", "flags[1] = 1;")
    assert (result.verdict, result.executions) == ("passed", 1)


def test_a_thread_local_dies_with_its_thread(c_threads):
    shared = "_Thread_local int own; int *p;"
    assert c_threads(shared, "own++;", "own++;").verdict == "passed"
    result = c_threads(shared, "p = &own;", after="*p = 1;")
    assert result.summary.endswith("uses a's own, whose thread has ended.")
    assert result.trace.steps[result.trace.failure.cause].effects[0].action is Action.END


def test_a_null_pointer_is_named_by_the_atomic_that_held_it(c_threads):
    result = c_threads("int *_Atomic shared;", "*atomic_load(&shared) = 1;")
    assert result.summary.endswith("after reading NULL from shared.")


@pytest.mark.parametrize(
    ("use", "verdict"),
    [
        ("if (take(1)) return 0;", "inconclusive"),
        ("for (; take(1);) break;", "inconclusive"),
        ("assert(!take(0));", "passed"),
        (
            "take(1); (void)take(1); pthread_create(&t, 0, work, 0); pthread_join(t, 0);",
            "passed",
        ),
    ],
)
def test_a_missing_return_matters_only_if_the_value_is_used(c_code, use, verdict):
    functions = "int take(int n) { if (!n) return 0; }\nvoid *work(void *p) { if (p) return p; }\n"
    snippet = c_code(f"{functions}int main(void) {{ pthread_t t; {use} }}")
    assert kit.explore(None, snippet).verdict == verdict


def test_a_missing_return_matters_in_what_python_calls():
    snippet = kit.Snippet("int take(int n) { if (!n) return 0; }\nint set_up(void) {}")
    assert kit.explore(lambda lib: lib.set_up(), snippet).verdict == "passed"
    assert "has to return a value" in kit.explore(lambda lib: lib.take(1), snippet).summary


@pytest.mark.parametrize(
    ("use", "verdict"),
    [
        ("x = (x++, f(0));", "inconclusive"),
        ("x = ({ x++; f(0); });", "inconclusive"),
        ("if (x++, f(0)) x = 2;", "inconclusive"),
        ("x = (f(0), 1);", "passed"),
        ("x = ({ f(0); 1; });", "passed"),
        ("(x++, f(0));", "passed"),
        ("({ f(0); });", "passed"),
    ],
)
def test_a_missing_result_matters_wherever_its_value_is_passed_on(use, verdict):
    source = f"int x; int f(int a) {{ if (a) return 1; }} int main(void) {{ {use} }}"
    assert kit.explore(None, kit.Snippet(source)).verdict == verdict
