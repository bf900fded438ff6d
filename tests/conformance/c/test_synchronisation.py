import pytest

import kit


def of_kind(kind):
    return (
        "pthread_mutexattr_t options; pthread_mutexattr_init(&options);"
        f"pthread_mutexattr_settype(&options, PTHREAD_MUTEX_{kind});"
        "pthread_mutex_init(&m, &options);"
    )


@pytest.mark.parametrize(
    ("kind", "body", "verdict"),
    [
        ("NORMAL", "lock(); lock();", "deadlock"),
        ("NORMAL", "unlock();", "misuse"),
        ("NORMAL", "lock(); assert(pthread_mutex_trylock(&m) == EBUSY); unlock();", "passed"),
        ("NORMAL", "lock(); pthread_mutex_destroy(&m);", "misuse"),
        ("NORMAL", "pthread_mutex_destroy(&m); lock();", "misuse"),
        ("NORMAL", "pthread_cond_wait(&c, &m);", "misuse"),
        ("RECURSIVE", "lock(); lock(); unlock(); n++; unlock();", "passed"),
        ("RECURSIVE", "lock(); lock(); unlock();", "deadlock"),
        ("RECURSIVE", "assert(unlock() == EPERM);", "passed"),
        ("ERRORCHECK", "lock(); assert(lock() == EDEADLK); n++; unlock();", "passed"),
        ("ERRORCHECK", "assert(unlock() == EPERM);", "passed"),
    ],
)
def test_each_kind_of_mutex(c_threads, kind, body, verdict):
    assert c_threads("int n;", body, body, before=of_kind(kind)).verdict == verdict


def test_a_statically_recursive_mutex(c_threads):
    shared = "pthread_mutex_t r = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;"
    assert c_threads(shared, "pthread_mutex_lock(&r); pthread_mutex_lock(&r);").verdict == "passed"


def test_trylock_can_find_the_mutex_busy(c_threads):
    result = c_threads("", "lock(); unlock();", "assert(!pthread_mutex_trylock(&m)); unlock();")
    assert result.verdict == "assertion"


WAKER = "lock(); ready = 1; pthread_cond_signal(&c); unlock();"


def test_a_wait_outside_a_loop_fails_by_a_spurious_wake_up(c_threads):
    waiter = "lock(); if (!ready) pthread_cond_wait(&c, &m); assert(ready); unlock();"
    result = c_threads("int ready;", waiter, WAKER)
    assert result.verdict == "assertion"
    assert "spuriously" in repr(result)
    assert c_threads("int ready;", waiter.replace("if", "while"), WAKER).verdict == "passed"


def test_a_spurious_wake_up_does_not_rescue_a_lost_signal(c_threads):
    result = c_threads("int ready;", "lock(); pthread_cond_wait(&c, &m); unlock();", WAKER)
    assert result.summary == "Deadlock: a waits on c for a signal that never comes."


@pytest.mark.parametrize(("wake", "verdict"), [("signal", "deadlock"), ("broadcast", "passed")])
@pytest.mark.parametrize("first", [1, 2])
def test_a_signal_may_wake_either_waiter(c_threads, first, wake, verdict):
    def waiter(number):
        passes_on = "turn = 3 - turn; pthread_cond_broadcast(&c);"
        return f"lock(); while (turn != {number}) pthread_cond_wait(&c, &m); {passes_on} unlock();"

    starter = f"lock(); turn = {first}; pthread_cond_{wake}(&c); unlock();"
    assert c_threads("int turn;", waiter(1), waiter(2), starter).verdict == verdict


def test_a_timed_wait_can_time_out_while_others_could_still_run(c_threads):
    waiter = (
        "struct timespec t; clock_gettime(CLOCK_REALTIME, &t); t.tv_sec += 60; lock(); int r = 0;"
        "while (!ready && !r) r = pthread_cond_timedwait(&c, &m, &t);"
    )
    assert (
        c_threads("int ready;", waiter + "assert(ready); unlock();", WAKER).verdict == "assertion"
    )
    checked = waiter + "assert(ready || time(0) >= t.tv_sec); unlock();"
    assert c_threads("int ready;", checked, WAKER).verdict == "passed"


def test_sleeping_orders_nothing(c_threads):
    assert c_threads("atomic_int x;", "x = 1;", "sleep(100); assert(x);").verdict == "assertion"


@pytest.mark.parametrize(
    ("store", "load", "verdict"),
    [
        ("seq_cst", "seq_cst", "passed"),
        ("release", "acquire", "passed"),
        ("relaxed", "acquire", "data-race"),
        ("release", "relaxed", "data-race"),
    ],
)
def test_races_follow_the_declared_orders(c_threads, store, load, verdict):
    result = c_threads(
        "int data; atomic_int flag;",
        f"data = 1; atomic_store_explicit(&flag, 1, memory_order_{store});",
        f"if (atomic_load_explicit(&flag, memory_order_{load})) assert(data);",
    )
    assert result.verdict == verdict
    assert any("C11" in line for line in result.assumptions)


def test_fences_order_relaxed_atomics(c_threads):
    result = c_threads(
        "int data; atomic_int flag;",
        "data = 1; atomic_thread_fence(memory_order_release);"
        "atomic_store_explicit(&flag, 1, memory_order_relaxed);",
        "if (atomic_load_explicit(&flag, memory_order_relaxed)) {"
        "atomic_thread_fence(memory_order_acquire); assert(data); }",
    )
    assert result.verdict == "passed"


@pytest.mark.parametrize(
    ("increment", "verdict"),
    [
        ("x = x + 1;", "assertion"),
        ("x++;", "passed"),
        ("int old = x; while (!atomic_compare_exchange_weak(&x, &old, old + 1)) {}", "passed"),
    ],
)
def test_atomic_updates(c_threads, increment, verdict):
    result = c_threads("atomic_int x;", increment, increment, after="assert(x == 2);")
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("tail", "verdict"),
    [
        ("return 0;", "passed"),
        ("return 3;", "assertion"),
        ("exit(0);", "passed"),
        ("pthread_exit(0);", "deadlock"),
        ("pthread_detach(t); pthread_join(t, 0);", "misuse"),
    ],
)
def test_threads_still_blocked_when_main_returns_are_no_failure(c_code, tail, verdict):
    source = f"""void *idle(void *p) {{ lock(); return p; }}
        int main(void) {{ pthread_t t; lock(); pthread_create(&t, 0, idle, 0); {tail} }}"""
    assert kit.explore(None, c_code(source)).verdict == verdict


def test_other_threads_may_run_before_main_returns(c_code):
    source = """int seven = 7;
        void *late(void *p) { assert(*(int *)p != 7); return p; }
        int main(void) { pthread_t t; pthread_create(&t, 0, late, &seven); }"""
    result = kit.explore(None, c_code(source), keep_going=True)
    assert (result.verdict, result.failing) == ("assertion", "some")


def test_a_weak_compare_exchange_may_fail_spuriously(c_threads):
    body = "int old = 0; assert(atomic_compare_exchange_weak(&x, &old, 1));"
    assert "spuriously" in repr(c_threads("atomic_int x;", body))
    assert c_threads("atomic_int x;", body.replace("weak", "strong")).verdict == "passed"
