"""Small programs, and the real results of exploring them."""

import threading
from functools import cache

import kit

MARKUP = "<script><b>%{x} $x$ &lt;"

_HEADERS = "#include <assert.h>\n#include <pthread.h>\n#include <stdlib.h>\n"

_C_PROGRAMS = {
    "deadlock": """
pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
void *other(void *arg) {
    pthread_mutex_lock(&right);
    pthread_mutex_lock(&left);
    pthread_mutex_unlock(&left);
    pthread_mutex_unlock(&right);
    return arg;
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, other, NULL);
    pthread_mutex_lock(&left);
    pthread_mutex_lock(&right);
    pthread_mutex_unlock(&right);
    pthread_mutex_unlock(&left);
    return pthread_join(thread, NULL);
}""",
    "self-deadlock": """
pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
int main(void) {
    pthread_mutex_lock(&door);
    return pthread_mutex_lock(&door);
}""",
    "ended holder": """
pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
void *leaver(void *arg) {
    pthread_mutex_lock(&door);
    return arg;
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, leaver, NULL);
    pthread_join(thread, NULL);
    return pthread_mutex_lock(&door);
}""",
    "no signal": """
pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t bell = PTHREAD_COND_INITIALIZER;
int rung;
int main(void) {
    pthread_mutex_lock(&door);
    while (!rung)
        pthread_cond_wait(&bell, &door);
    return 0;
}""",
    "lost update": """
int total;
void *add(void *arg) {
    int seen = total;
    total = seen + 1;
    return arg;
}
int main(void) {
    pthread_t first, second;
    pthread_create(&first, NULL, add, NULL);
    pthread_create(&second, NULL, add, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    assert(total == 2);
    return 0;
}""",
    "long": """
int spent;
int *cell;
void *dispose(void *arg) {
    for (int turn = 0; turn < 500; turn++)
        spent += 1;
    free(cell);
    for (int turn = 0; turn < 500; turn++)
        spent += 2;
    return arg;
}
int main(void) {
    cell = malloc(sizeof *cell);
    *cell = 1;
    pthread_t thread;
    pthread_create(&thread, NULL, dispose, NULL);
    pthread_join(thread, NULL);
    return *cell;
}""",
    "crowd": """
int arrived;
void *visitor_with_a_name_that_is_much_too_long_for_any_lane_or_column(void *arg) {
    arrived += 1; /* and a line that is longer than any panel, and than a terminal as well */
    return arg;
}
int main(void) {
    for (int n = 0; n < 20; n++) {
        pthread_t thread;
        pthread_create(&thread, NULL,
                       visitor_with_a_name_that_is_much_too_long_for_any_lane_or_column, NULL);
        pthread_join(thread, NULL);
    }
    assert(arrived == 0);
    return 0;
}""",
    "struct": """
struct point { int x, y; } here, origin;
int main(void) {
    here.x = 5;
    here = origin;
    here.y = 6;
    assert(here.y == 0);
    return 0;
}""",
    "way back": """
pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
void grab(void) { pthread_mutex_lock(&door); }
void descend(int depth) {
    if (depth) descend(depth - 1);
    else pthread_mutex_lock(&door);
}
void enter(void) {
    grab();
    descend(2);
}
int main(void) {
    enter();
    return 0;
}""",
    "re-entry": """
pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
void handle(void);
void retry(int tries) {
    if (tries) retry(tries - 1);
    else handle();
}
void handle(void) {
    pthread_mutex_lock(&door);
    retry(20);
}
int main(void) {
    handle();
    return 0;
}""",
    "spinner": """
pthread_mutex_t doors[7];
_Atomic int ready;
void await_ready(void) {
    while (!ready) continue;
}
int main(void) {
    for (int n = 0; n < 7; n++)
        pthread_mutex_lock(&doors[n]);
    await_ready();
    return 0;
}""",
    "bystander": """
pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
void *late(void *arg) {
    pthread_mutex_lock(&door);
    return arg;
}
int main(void) {
    pthread_t thread;
    pthread_mutex_lock(&door);
    pthread_create(&thread, NULL, late, NULL);
    return pthread_mutex_lock(&door);
}""",
    "deep spinners": """
_Atomic int ready;
int a, b, c, d, e, f;
void descend(int depth) {
    if (depth) descend(depth - 1);
    while (!ready) continue;
}
void *spinner(void *arg) {
    descend(6);
    return arg;
}
int main(void) {
    pthread_t first, second;
    a = b = c = d = e = f = 1;
    pthread_create(&first, NULL, spinner, NULL);
    pthread_create(&second, NULL, spinner, NULL);
    return pthread_join(first, NULL);
}""",
    "own write": """
struct { int has_a_value_at_this_moment; } the_optional_cache;
void fill(void) { the_optional_cache.has_a_value_at_this_moment = 1; }
void wipe(void) { the_optional_cache.has_a_value_at_this_moment = 0; }
int main(void) {
    fill();
    wipe();
    assert(the_optional_cache.has_a_value_at_this_moment);
    return 0;
}""",
    "dead thread's local": """
_Thread_local int mine;
int *lent;
void *lender(void *arg) {
    mine = 1;
    lent = &mine;
    return arg;
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, lender, NULL);
    pthread_join(thread, NULL);
    return *lent;
}""",
    "null pointer": """
struct link { int fd; } *_Atomic current, spare;
int served;
int describe(struct link *link) { return link->fd; }
void *server(void *arg) {
    if (current) served = describe(current);
    return arg;
}
int main(void) {
    pthread_t thread;
    current = &spare;
    pthread_create(&thread, NULL, server, NULL);
    current = NULL;
    return pthread_join(thread, NULL);
}""",
    "freed lock": """
struct door { pthread_mutex_t lock; } *door;
int bystander;
int main(void) {
    door = calloc(1, sizeof *door);
    free(door);
    bystander = 1;
    return pthread_mutex_lock(&door->lock);
}""",
    "never set": """
int *never_set;
int main(void) { return *never_set; }""",
    "many increments": """
_Atomic int n;
void *count(void *arg) {
    for (int turn = 0; turn < 12; turn++) n = n + 1;
    return arg;
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, count, NULL);
    count(NULL);
    pthread_join(thread, NULL);
    assert(n == 24);
}""",
    "handle in a struct": """
struct slot { int number; pthread_t handle; } slot;
void *idle(void *arg) { return arg; }
int main(void) {
    slot = (struct slot){7};
    pthread_create(&slot.handle, NULL, idle, NULL);
    assert(slot.number == 0);
}""",
    "long line": """
int a_long_name_for_the_first, a_long_name_for_the_second;
int main(void) {
    int unused = 0; // a remark that goes on for very much longer than any panel could ever be wide
    assert(a_long_name_for_the_first + a_long_name_for_the_second > unused && "the very end");
}""",
    "pass": """
int total;
int main(void) {
    total = 7;
    return 0;
}""",
}


def _markup():
    lock = threading.Lock()

    def relock():
        print("<script><b>%{x} $x$ &lt;\x1b[2J")
        with lock, lock:  # <script><b>%{x} $x$ </script>
            pass

    thread = threading.Thread(target=relock, name="<script><b>%{x} $x$ &lt;")
    thread.start()
    thread.join()


def _idle():
    pass


def _forking(child_locks):
    lock, locked, never = threading.Lock(), threading.Event(), threading.Event()

    def keep():
        with lock:
            locked.set()
            never.wait()

    def child():
        if child_locks:
            lock.acquire()

    threading.Thread(target=keep, name="keeper", daemon=True).start()
    locked.wait()
    kit.process.fork(child)
    lock.acquire()


def _late_call():
    queue, state = [], {"is_open": False, "seed": None}

    def load():
        state["seed"] = "default"
        for seed in queue:
            state["seed"] = seed
        state["is_open"] = True

    def seed():
        if state["is_open"]:
            state["seed"] = 42
        else:
            queue.append(42)

    threads = [threading.Thread(target=work, name=work.__name__) for work in (load, seed)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert state["seed"] == 42


_SCENARIOS = {
    "late call": _late_call,
    "markup": _markup,
    "idle": _idle,
    "stuck child": lambda: _forking(True),
    "stuck parent": lambda: _forking(False),
}
NAMES = [*_C_PROGRAMS, *_SCENARIOS]


@cache
def outcome(name):
    if name in _SCENARIOS:
        return kit.explore(_SCENARIOS[name]).outcome
    return kit.explore(None, kit.Snippet(_HEADERS + _C_PROGRAMS[name], "program.c")).outcome


def parting(name):
    return next((found.parting for found in outcome(name).counterexamples), None)
