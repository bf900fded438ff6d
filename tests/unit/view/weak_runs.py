"""Programs that fail only by missing a store, each searched once."""

import threading
from functools import cache

import kit
from kit.base.places import HOME

_HEADERS = """\
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#define GET(x) atomic_load_explicit(&x, memory_order_relaxed)
#define PUT(x, value) atomic_store_explicit(&x, value, memory_order_relaxed)
"""
_TWO_THREADS = """\
static atomic_int {names};
static void *other(void *unused) {{
    {other}
    return unused;
}}
int main(void) {{
    pthread_t thread;
    pthread_create(&thread, NULL, other, NULL);
    {main}
    pthread_join(thread, NULL);
    {after}
}}
"""
_LONG = "a_counter_with_a_name_that_is_far_too_long_for_its_panel"


def _two_threads(names, other, main, after=""):
    lines = {"other": other, "main": main, "after": after}
    spread = {part: code.replace("; ", ";\n    ") for part, code in lines.items()}
    return _TWO_THREADS.format(names=names, **spread)


_C_PROGRAMS = {
    "late store": _two_threads(
        "x, y", "PUT(y, 1); PUT(x, 2);", "PUT(x, 1); PUT(y, 2);", "assert(x == 2 || y == 2);"
    ),
    "late update": _two_threads(
        "x, y",
        "PUT(x, 5); PUT(y, 1);",
        "if (GET(y)) assert(atomic_fetch_add_explicit(&x, 1, memory_order_relaxed) == 5);",
    ),
    "failed exchange": _two_threads(
        "state, told",
        "PUT(state, 1); PUT(told, 1);",
        "int ready = 1; if (GET(told)) assert(atomic_compare_exchange_strong_explicit("
        "&state, &ready, 2, memory_order_relaxed, memory_order_relaxed));",
    ),
    "exchange acquires": _two_threads(
        "x, told",
        "PUT(x, 1); PUT(told, 1);",
        "int one = 1; if (atomic_compare_exchange_strong_explicit("
        "&told, &one, 2, memory_order_relaxed, memory_order_relaxed))\n assert(GET(x));",
    ),
    "second on its line": _two_threads(
        "x, y", "PUT(x, 1); PUT(y, 1);", "int torn = GET(y) && !GET(x); assert(!torn);"
    ),
    "many stores": _two_threads(
        f"{_LONG}, done",
        f"for (int i = 1; i < 9; i++) PUT({_LONG}, i * 100000000); PUT(done, 1);",
        f"if (GET(done)) assert(GET({_LONG}) != 200000000);",
    ),
    "parker": """\
static atomic_int permit = 1, flag;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static void park(void) {
    if (GET(permit)) {
        PUT(permit, 0);
        return;
    }
    pthread_mutex_lock(&mutex);
    if (!GET(permit))
        pthread_cond_wait(&cond, &mutex);
    PUT(permit, 0);
    pthread_mutex_unlock(&mutex);
}
static void *waker(void *unused) {
    flag = 1;
    atomic_thread_fence(memory_order_seq_cst);
    pthread_mutex_lock(&mutex);
    int had = GET(permit);
    PUT(permit, 1);
    pthread_mutex_unlock(&mutex);
    if (!had)
        pthread_cond_signal(&cond);
    return unused;
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, waker, NULL);
    while (!flag)
        park();
    pthread_join(thread, NULL);
}
""",
}
_FILES = {
    "message": "wm_message_bug.c",
    "sleeper": "wm_sleeper_bug.c",
    "seqlock": "wm_seqlock_bug.c",
    "built-ins": "wm_compiler_barrier_bug.c",
    "two flags": "two_flags_bug.cpp",
}
DOOR = kit.Snippet(
    _HEADERS
    + """\
static atomic_int wants[2];
int enter(int me) {
    PUT(wants[me], 1);
    return !GET(wants[1 - me]);
}
"""
)
WEAK_NAMES = [*_C_PROGRAMS, *_FILES, "from Python"]


def both_enter(lib):
    theirs = []
    rival = threading.Thread(target=lambda: theirs.append(lib.enter(1)), name="rival")
    rival.start()
    mine = lib.enter(0)
    rival.join()
    assert not (mine and theirs[0])


def program(name):
    """The scenario and the snippet."""
    if name == "from Python":
        return both_enter, DOOR
    if name in _C_PROGRAMS:
        return None, kit.Snippet(_HEADERS + _C_PROGRAMS[name], "program.c")
    path = HOME / "tests/programs/weak-memory" / _FILES.get(name, name)
    return None, kit.Snippet.from_files(path)


@cache
def result(name, memory="c11"):
    return kit.explore(*program(name), memory=memory)
