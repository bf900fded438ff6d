import threading
import time

import pytest

import kit

LOCKED_SET = "lock(); flag = 1; unlock();"
RENEWED_WAIT = "clock_gettime(0, &t); t.tv_sec++; pthread_cond_timedwait(&c, &m, &t);"
POLLERS = [
    "for (;;) { lock(); int seen = flag; unlock(); if (seen) break; usleep(10); }",
    "lock(); while (!flag) { unlock(); lock(); } unlock();",
    "again: lock(); if (!flag) { unlock(); goto again; } unlock();",
    "struct timespec t = {0}; lock(); while (!flag) pthread_cond_timedwait(&c, &m, &t); unlock();",
    f"struct timespec t; lock(); while (!flag) {{ {RENEWED_WAIT} }} unlock();",
    "int side = 0, seen; do { side = !side; lock(); seen = flag; unlock(); } while (!seen);",
]


@pytest.mark.parametrize("poller", POLLERS)
def test_a_poller_that_takes_a_mutex_is_no_livelock_unless_nothing_comes(c_threads, poller):
    assert c_threads("int flag;", poller, LOCKED_SET).verdict == "passed"
    assert c_threads("int flag;", poller, "lock(); unlock();").verdict == "livelock"


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        ("if (t.tv_sec > start + 8) break;", "passed"),
        ("assert(t.tv_sec != start + 6); if (t.tv_sec > start + 8) break;", "assertion"),
        ("assert(++tries < 6);", "assertion"),
    ],
)
def test_a_loop_that_renews_its_deadline_may_still_give_up(c_threads, step, verdict):
    start = "struct timespec t; long start = time(0), tries = 0; lock();"
    assert c_threads("", f"{start} for (;;) {{ {RENEWED_WAIT} {step} }}").verdict == verdict


def test_a_deadline_that_is_carried_from_pass_to_pass_is_state(c_threads):
    loop = "for (;;) { pthread_cond_timedwait(&c, &m, &t); assert(++t.tv_sec < 9); }"
    assert c_threads("", f"struct timespec t = {{0}}; lock(); {loop}").verdict == "assertion"


def test_spinning_inside_the_mutex_shuts_the_setter_out(c_threads):
    result = c_threads("int flag;", "lock(); while (!flag) {} unlock();", LOCKED_SET)
    assert (result.verdict, result.failing) == ("livelock", "some")


def test_a_counted_retry_loop_is_no_spin(c_threads):
    retry = "int n = 0; while (!flag && n < 5) n++; assert(n < 5);"
    assert c_threads("atomic_int flag;", retry, "flag = 1;").verdict == "assertion"


def test_a_spinner_can_miss_a_pulse(c_threads):
    result = c_threads("atomic_int flag;", "while (!flag) {}", "flag = 1; flag = 0;")
    assert (result.verdict, result.failing) == ("livelock", "some")


def test_what_follows_a_spin_is_searched(c_threads):
    shared = "atomic_int flag, data;"
    result = c_threads(shared, "while (!flag) {} assert(data);", "flag = 1; data = 1;")
    assert result.verdict == "assertion"


def test_spinning_on_a_plain_variable_is_a_race_and_no_livelock(c_threads):
    assert c_threads("int flag;", "while (!flag) {}", "flag = 1;").verdict == "data-race"


@pytest.mark.parametrize(("release", "verdict"), [("held = 0;", "passed"), ("", "livelock")])
@pytest.mark.parametrize(
    "acquire",
    [
        "while (atomic_exchange(&held, 1)) {}",
        "int idle = 0; while (!atomic_compare_exchange_strong(&held, &idle, 1)) idle = 0;",
    ],
)
def test_a_spin_lock(c_threads, acquire, release, verdict):
    body = f"{acquire} n++; {release}"
    assert c_threads("atomic_int held; int n;", body, body).verdict == verdict


def test_back_off_that_can_succeed_is_no_livelock(c_threads):
    def both(first, second):
        return (
            f"for (;;) {{ pthread_mutex_lock(&{first});"
            f"if (!pthread_mutex_trylock(&{second})) break;"
            f"pthread_mutex_unlock(&{first}); }} pthread_mutex_unlock(&k); unlock();"
        )

    shared = "pthread_mutex_t k = PTHREAD_MUTEX_INITIALIZER;"
    assert c_threads(shared, both("m", "k"), both("k", "m")).verdict == "passed"


def test_a_lock_cycle_is_reported_ahead_of_a_bystander_that_spins(c_threads):
    result = c_threads("atomic_int flag;", "while (!flag) {}", "lock(); lock(); flag = 1;")
    assert result.summary == "Deadlock: b waits for m, which it holds itself."


@pytest.mark.parametrize(("value", "verdict"), [(True, "passed"), (False, "livelock")])
def test_a_python_polling_loop(value, verdict):
    def scenario():
        done = False

        def work():
            nonlocal done
            done = value

        threading.Thread(target=work).start()
        while not done:
            time.sleep(0.01)

    result = kit.explore(scenario)
    assert result.verdict == verdict
    assert value or "main spins on done" in result.summary


def test_entering_a_python_loop_again_is_no_spin():
    def scenario():
        def wait():
            while not ready:
                pass

        ready = True
        for _ in range(5):
            wait()

    assert kit.explore(scenario).verdict == "passed"


@pytest.mark.parametrize(("setter", "verdict"), [("set", "passed"), ("clear", "livelock")])
def test_a_timed_wait_in_an_unchanged_loop_is_a_spin(setter, verdict):
    def scenario():
        stop = threading.Event()

        def tick():
            while not stop.wait(1):
                pass

        threading.Thread(target=tick).start()
        getattr(stop, setter)()

    assert kit.explore(scenario).verdict == verdict


@pytest.mark.parametrize(
    ("worker", "main"), [("while (!*flag) {}", "flag = 1;"), ("*flag = 1;", "while (!flag) {}")]
)
def test_a_flag_on_the_stack_of_either_thread(c_code, worker, main):
    source = f"""void *work(void *p) {{ atomic_int *flag = p; {worker} return p; }}
        int main(void) {{
            atomic_int flag = 0; pthread_t t; pthread_create(&t, 0, work, &flag);
            {main} pthread_join(t, 0);
        }}"""
    assert kit.explore(None, c_code(source)).verdict == "passed"
