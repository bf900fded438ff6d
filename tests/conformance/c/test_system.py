"""Time, ids, forks and the C library's hidden state: each bug beside its fix.

A case is the verdict, a program with GAP in it, what fills that in the bug, and what in the fix.
"""

import pytest

import kit
from tests.support.searching import HEADERS

HELPERS = """
#include <sys/time.h>
#include <sys/wait.h>
static inline long now_on(int clock) {
    struct timespec t; clock_gettime(clock, &t); return t.tv_sec * 1000000 + t.tv_nsec / 1000;
}
#define now() now_on(CLOCK_MONOTONIC)
#define MS 1000L
static inline pthread_t start(void *(*f)(void *)) {
    pthread_t t; pthread_create(&t, 0, f, 0); return t;
}
#define join(t) pthread_join(t, 0)
#define THREAD(name, ...) static void *name(void *p) { __VA_ARGS__; return p; }
#define IN_CHILD(...) do { if (!fork()) { __VA_ARGS__; _exit(0); } wait(0); } while (0)
"""
TIME = {
    "an entry expires between the check and the use": (
        "assertion",
        """int main(void) { long end = now() + 60000 * MS, t = now();
        if (t < end) assert(GAP < end); }""",
        ("now()", "t"),
    ),
    "each of three tries is too slow": (
        "assertion",
        """int main(void) { int late = 0;
        for (int i = 0; i < 3; i++) { long t = now(); late += now() - t > 5000 * MS; }
        assert(late GAP 3); }""",
        ("<", "<="),
    ),
    "a stamp is taken outside the lock": (
        "assertion",
        """long last; THREAD(note, long t; GAP; assert(t > last); last = t; unlock())
        int main(void) { pthread_t a = start(note); note(0); join(a); }""",
        ("t = now(); lock()", "lock(); t = now()"),
    ),
    "either of two stamps may be the earlier": (
        "assertion",
        """long at; THREAD(note, at = now())
        int main(void) { pthread_t a = start(note); long t = now(); join(a); assert(t GAP at); }""",
        ("<", "!="),
    ),
    "two clocks are mixed": (
        "assertion",
        "int main(void) { long t = now_on(GAP); assert(now() > t); }",
        ("CLOCK_REALTIME", "CLOCK_MONOTONIC"),
    ),
    "the processor's time stands still in a sleep": (
        "assertion",
        "int main(void) { long t = GAP; sleep(2); assert(GAP - t >= 2000 * MS); }",
        ("clock()", "now()"),
    ),
    "a difference forgets the seconds": (
        "assertion",
        """int main(void) { struct timeval a, b; gettimeofday(&a, 0); usleep(500);
        gettimeofday(&b, 0); assert(GAP + b.tv_usec - a.tv_usec > 0); }""",
        ("0", "(b.tv_sec - a.tv_sec) * 1000000"),
    ),
    "a carry is forgotten after a sleep": (
        "assertion",
        """int main(void) { usleep(200 * MS); struct timespec t; clock_gettime(0, &t);
        t.tv_nsec += 10000000; GAP; lock();
        assert(pthread_cond_timedwait(&c, &m, &t) != EINVAL); }""",
        ("", "t.tv_sec += t.tv_nsec / 1000000000; t.tv_nsec %= 1000000000"),
    ),
    "a monotonic deadline is past on the wall clock": (
        "assertion",
        """int main(void) { long from = now(); struct timespec t; clock_gettime(GAP, &t);
        t.tv_sec++;
        sem_t s; sem_init(&s, 0, 0); sem_timedwait(&s, &t); assert(now() - from > 1000 * MS); }""",
        ("CLOCK_MONOTONIC", "CLOCK_REALTIME"),
    ),
    "a deadline is given as a length": (
        "misuse",
        "int main(void) { struct timespec t = {GAP + 1}; nanosleep(&t, 0); }",
        ("time(0)", "0"),
    ),
    "a busy wait ends": (
        "assertion",
        """int main(void) { long end = now() + 1000 * MS;
        while (now() GAP end) {} assert(now() > end); }""",
        (">", "<"),
    ),
    "a polling loop goes wrong for a while": (
        "assertion",
        """atomic_int stop; THREAD(end, stop = 1)
        int main(void) { struct timespec t; long from = time(0); start(end);
        while (!stop) { clock_gettime(0, &t); assert(GAP); sleep(5); } }""",
        ("t.tv_sec - from < 20 || t.tv_sec - from > 40", "t.tv_sec >= from"),
    ),
}
IDS = {
    "a new thread has a joined thread's id": (
        "assertion",
        """pthread_t owner; int has_owner;
        THREAD(use, assert(!(has_owner && pthread_equal(owner, pthread_self())));
            owner = pthread_self(); has_owner = GAP)
        int main(void) { join(start(use)); join(start(use)); }""",
        ("1", "0"),
    ),
    "or a detached thread's": (
        "assertion",
        """sem_t done; pthread_t first; THREAD(one, first = pthread_self(); sem_post(&done))
        THREAD(two, assert(pthread_self() != first))
        int main(void) { pthread_t t = start(one); GAP; sem_wait(&done); join(start(two)); }""",
        ("pthread_detach(t)", ""),
    ),
    "but need not": (
        "assertion",
        """THREAD(idle) int main(void) { pthread_t a = start(idle); join(a);
        pthread_t b = start(idle); assert(pthread_equal(GAP, b)); join(b); }""",
        ("a", "b"),
    ),
    "a deleted key is another's": (
        "assertion",
        """int main(void) { pthread_key_t old, new; pthread_key_create(&old, 0);
        pthread_setspecific(old, "old"); GAP; pthread_key_create(&new, 0);
        assert(!pthread_getspecific(new));
        pthread_setspecific(old, "stale"); assert(!pthread_getspecific(new)); }""",
        ("pthread_key_delete(old)", ""),
    ),
}
_HELD_ACROSS = """pthread_mutex_t k; int main(void) { pthread_mutexattr_t o;
        pthread_mutexattr_init(&o);
    GAP; pthread_mutex_init(&k, &o); pthread_mutex_lock(&k);
    IN_CHILD(pthread_mutex_unlock(&k); pthread_mutex_lock(&k)); }"""
_RW = "pthread_rwlock_t rw = PTHREAD_RWLOCK_INITIALIZER;"
_LEFT_WAITING = """int go, waits; THREAD(sit, lock(); waits = 1;
        while (!go) pthread_cond_wait(&c, &m);
    unlock()) THREAD(tell, lock(); go = 1; pthread_cond_signal(&c); unlock())
    int main(void) { start(sit); lock(); IN_CHILD(unlock(); GAP; %s); }"""
FORKS = {
    "an error-checking mutex is the parent's": (
        "assertion",
        _HELD_ACROSS.replace("pthread_mutex_unlock(&k)", "assert(!pthread_mutex_unlock(&k))"),
        ("pthread_mutexattr_settype(&o, PTHREAD_MUTEX_ERRORCHECK)", ""),
    ),
    "so is one that inherits priority": (
        "deadlock",
        _HELD_ACROSS,
        ("pthread_mutexattr_setprotocol(&o, PTHREAD_PRIO_INHERIT)", ""),
    ),
    "so is a write lock": (
        "deadlock",
        _RW
        + """int main(void) { pthread_rwlock_wrlock(&rw); IN_CHILD(GAP;
        pthread_rwlock_rdlock(&rw)); }""",
        ("pthread_rwlock_unlock(&rw)", "rw = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER"),
    ),
    "a read lock passes to a writer that is gone": (
        "deadlock",
        _RW
        + """THREAD(writer, pthread_rwlock_wrlock(&rw); pthread_rwlock_unlock(&rw))
        int main(void) { start(writer); pthread_rwlock_rdlock(&rw);
        IN_CHILD(GAP; pthread_rwlock_rdlock(&rw); pthread_rwlock_unlock(&rw);
        pthread_rwlock_wrlock(&rw)); }""",
        ("pthread_rwlock_unlock(&rw)", "pthread_rwlock_init(&rw, 0)"),
    ),
    "a condition is destroyed under a waiter that is gone": (
        "misuse",
        _LEFT_WAITING % "pthread_cond_destroy(&c)",
        ("", "c = (pthread_cond_t)PTHREAD_COND_INITIALIZER"),
    ),
    "or is signalled": (
        "inconclusive",
        _LEFT_WAITING % "start(tell); sit(0)",
        ("", "pthread_cond_init(&c, 0)"),
    ),
    **{
        f"the child needs the lock of {call}": (
            "deadlock",
            f"""void nothing(void) {{}} THREAD(use, time_t t = 0; char text[32]; {call})
            int main(void) {{ pthread_t a = start(use); GAP; IN_CHILD({in_child}); }}""",
            ("", "join(a)"),
        )
        for call, in_child in [
            ("rand()", "srand(1)"),
            ("ctime_r(&t, text)", "gmtime(&(time_t){0})"),
            ("atexit(nothing)", "exit(0)"),
        ]
    },
    "but glibc renews those of malloc and streams": (
        "deadlock",
        """THREAD(use, free(malloc(1)); puts(""); GAP) int main(void) { start(use);
        IN_CHILD(use(0)); }""",
        ("random()", ""),
    ),
    "a child's status is checked": (
        "assertion",
        """int main(void) { int s; if (!fork()) return GAP; wait(&s);
        assert(WEXITSTATUS(s) == 2); }""",
        ("1", "2"),
    ),
    "children end in any order": (
        "assertion",
        """int main(void) { pid_t a = fork(); if (!a) _exit(0); if (!fork()) _exit(0);
        assert(waitpid(GAP, 0, 0) == a); }""",
        ("-1", "a"),
    ),
    "a child is polled": (
        "assertion",
        """int main(void) { pid_t a = fork(), got; if (!a) _exit(0);
        GAP (!(got = waitpid(a, 0, WNOHANG))) usleep(100); assert(got == a); }""",
        ("if", "while"),
    ),
}
STATE = {
    **{
        f"threads share the state of {call}": (
            "data-race",
            f"""THREAD(use, char text[] = "a b", *words[] = {{text, 0}}; GAP; {call}; unlock())
            int main(void) {{ pthread_t a = start(use); use(0); join(a); }}""",
            (f"{call}; lock()", "lock()"),
        )
        for call in (
            'strtok(text, " ")',
            "drand48()",
            "putchar_unlocked(10)",
            'getopt(1, words, "")',
        )
    },
    "ctime overwrites the result of localtime": (
        "assertion",
        """int main(void) { time_t a = 0, b = 1e9; char text[32]; struct tm *date = localtime(&a);
        GAP; assert(date->tm_year == 70); }""",
        ("ctime(&b)", "ctime_r(&b, text)"),
    ),
    "a seed is not the same in each run": (
        "inconclusive",
        "int main(void) { srand(GAP); assert(rand() != 7); }",
        ("time(0)", "1000"),
    ),
    "there is one processor": (
        "crash",
        "int main(void) { long n = sysconf(_SC_NPROCESSORS_ONLN); assert(100 / (GAP)); }",
        ("n - 1", "n"),
    ),
}
LOOPS = {
    "a weak exchange fails several times": (
        "assertion",
        """atomic_int n; int main(void) { int old = 0;
        for (int i = 0; i < 5 && !GAP(&n, &old, 1); i++) {} assert(n); }""",
        ("atomic_compare_exchange_weak", "atomic_compare_exchange_strong"),
    ),
    "two threads wake spuriously": (
        "assertion",
        """int go, early; THREAD(sit, lock(); GAP (!go) pthread_cond_wait(&c, &m);
        early += !go; unlock())
        int main(void) { pthread_t a = start(sit), b = start(sit);
        lock(); go = 1; pthread_cond_broadcast(&c); unlock(); join(a); join(b);
        assert(early < 2); }""",
        ("if", "while"),
    ),
    **{
        f"a poller is caught three times by {attempt}": (
            "assertion",
            _RW
            + f"""atomic_int stop; sem_t s; int v; THREAD(poll, while (!stop) {{ {hold}; }})
            int main(void) {{ int misses = 0; sem_init(&s, 0, 1); pthread_t a = start(poll);
            for (int i = 0; i < 3; i++) {{ misses += {attempt}; {hold}; }}
            stop = 1; join(a); assert(misses GAP 3); }}""",
            ("<", "<="),
        )
        for hold, attempt in [
            ("lock(); unlock()", "pthread_mutex_timedlock(&m, &(struct timespec){0}) || unlock()"),
            ("sem_wait(&s); sem_post(&s)", "(sem_getvalue(&s, &v), !v)"),
            (
                "pthread_rwlock_wrlock(&rw); pthread_rwlock_unlock(&rw)",
                "pthread_rwlock_tryrdlock(&rw) || pthread_rwlock_unlock(&rw)",
            ),
        ]
    },
}
CASES = TIME | IDS | FORKS | STATE | LOOPS


def filled(source, filling):
    return kit.Snippet(HEADERS + HELPERS + source.replace("GAP", filling))


@pytest.mark.parametrize("name", CASES)
def test_the_bug_is_found_and_its_fix_passes(name):
    verdict, source, (bug, fix) = CASES[name]
    result = kit.explore(None, filled(source, bug))
    assert result.verdict == verdict, result
    if result.schedule:
        assert kit.replay(None, filled(source, bug), result.schedule).trace == result.trace
    else:
        assert ".c:" in result.summary
    kit.explore(None, filled(source, fix)).assert_passed()


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("an entry expires between the check and the use", "passed"),
        ("either of two stamps may be the earlier", "assertion"),
    ],
)
def test_with_late_timeouts_no_thread_is_slow_but_either_may_be_first(name, verdict):
    _, source, (bug, _) = CASES[name]
    assert kit.explore(None, filled(source, bug), late_timeouts=True).verdict == verdict
