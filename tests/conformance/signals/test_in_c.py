"""Each bug with a signal in C is found, and its twin passes."""

import pytest

import kit
from kit.trace.source import signal_in

PRELUDE = """
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
static volatile sig_atomic_t flag;
static sigset_t only(int number) { sigset_t s; sigemptyset(&s); sigaddset(&s, number); return s; }
static void mask(int how, int number) { sigset_t s = only(number); pthread_sigmask(how, &s, 0); }
static void on(int number, void (*handler)(int), int flags) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, 0);
}
static void set_flag(int n) { flag = 1; }
static void *send_one(void *to) { pthread_kill((pthread_t)to, SIGUSR1); return 0; }
"""
BLOCK, UNBLOCK = "mask(SIG_BLOCK, SIGALRM);", "mask(SIG_UNBLOCK, SIGALRM);"

# A name, the verdict, the text in GAP that gives it, the text that passes, and the program.
TWINS = [
    (
        *("lock beneath the handler", "deadlock", "", BLOCK),
        """void h(int n) { lock(); unlock(); }
        int main(void) { signal(SIGALRM, h); alarm(1); GAP lock(); unlock(); }""",
    ),
    *(
        (
            *(f"{name} that outlasts a sleep", "assertion", "", BLOCK),
            f"""_Thread_local volatile int has_slept; void h(int n) {{ assert(!has_slept); }}
            void *work(void *a) {{ {UNBLOCK} {send} has_slept = !usleep(200);
                                  usleep(1); return a; }}
            int main(void) {{ pthread_t t; signal(SIGALRM, h); GAP
                              pthread_create(&t, 0, work, 0); pthread_join(t, 0); }}""",
        )
        for name, send in (("timer", "ualarm(100, 0);"), ("kill", "kill(getpid(), SIGALRM);"))
    ),
    (
        *("half an update", "assertion", "", BLOCK),
        f"""volatile int a, b; void h(int n) {{ assert(a == b); }}
        int main(void) {{ signal(SIGALRM, h); alarm(1); GAP a = 1; b = 1; {UNBLOCK} }}""",
    ),
    (
        *("lost update", "assertion", "volatile sig_atomic_t", "atomic_int"),
        """GAP count; void h(int n) { count++; flag = 1; }
        int main(void) { signal(SIGALRM, h); alarm(1); count++;
                         while (!flag) {} assert(count == 2); }""",
    ),
    (
        *("plain flag", "data-race", "int", "volatile sig_atomic_t"),
        """GAP stop; void h(int n) { stop = 1; }
        int main(void) { signal(SIGALRM, h); alarm(1); while (!stop) {} }""",
    ),
    (
        *("plain data behind a mask", "data-race", "", BLOCK),
        f"""int total; void h(int n) {{ total += 2; }}
        int main(void) {{ signal(SIGALRM, h); alarm(1); GAP total++; {UNBLOCK} }}""",
    ),
    (
        *("signal just before the pause", "deadlock", "pause();", "sigsuspend(&none);"),
        f"""int main(void) {{ sigset_t none; sigemptyset(&none); signal(SIGALRM, set_flag);
            if (sizeof "GAP" > sizeof "pause();") {BLOCK}
            alarm(1); while (!flag) GAP }}""",
    ),
    (
        *("errno", "assertion", "", "errno = saved;"),
        """sem_t s; void h(int n) { int saved = errno; sem_trywait(&s); GAP }
        int main(void) { signal(SIGALRM, h); alarm(1);
                         if (kill(getpid(), 999)) assert(errno == EINVAL); }""",
    ),
    (
        *("malloc", "misuse", "", BLOCK),
        """void h(int n) { free(malloc(8)); }
        int main(void) { signal(SIGALRM, h); alarm(1); GAP free(malloc(8)); }""",
    ),
    (
        *("printf", "misuse", 'printf("late\\n")', 'write(1, "late\\n", 5)'),
        """void h(int n) { GAP; }
        int main(void) { signal(SIGALRM, h); alarm(1); puts("working"); }""",
    ),
    (
        *("exit flushes the streams", "misuse", "exit", "_exit"),
        """void h(int n) { GAP(0); }
        int main(void) { signal(SIGALRM, h); alarm(1); putchar('x'); }""",
    ),
    (
        *("EINTR", "assertion", "0", "SA_RESTART"),
        """sem_t s; void h(int n) { sem_post(&s); }
        int main(void) { on(SIGALRM, h, GAP); alarm(1); assert(sem_wait(&s) == 0); }""",
    ),
    (
        *("a sleep is never restarted", "assertion", "assert(!nanosleep(&t, &t));"),
        "while (nanosleep(&t, &t)) assert(errno == EINTR && t.tv_sec < 5);",
        """int main(void) { struct timespec t = {5, 0}; signal(SIGALRM, set_flag); alarm(1); GAP
                            assert(flag); }""",
    ),
    (
        *("handler comes too late", "crash", "alarm(1);", ""),
        "int main(void) { GAP signal(SIGALRM, set_flag); alarm(1); }",
    ),
    (
        *("handler is used once", "crash", "SA_RESETHAND", "0"),
        "int main(void) { on(SIGTERM, set_flag, GAP); raise(SIGTERM); raise(SIGTERM); }",
    ),
    (
        *("freed before the timer is stopped", "use-after-free", "", "alarm(0);"),
        """int *volatile p; void h(int n) { *p = 1; }
        int main(void) { p = malloc(4); signal(SIGALRM, h); alarm(1); GAP free(p); }""",
    ),
    (
        *("any thread may take it", "assertion", "", BLOCK),
        f"""_Thread_local int is_main; void h(int n) {{ assert(is_main); }}
        void *work(void *p) {{ return p; }}
        int main(void) {{ pthread_t t; is_main = 1; signal(SIGALRM, h);
            GAP pthread_create(&t, 0, work, 0); {UNBLOCK} alarm(1); pthread_join(t, 0); }}""",
    ),
    (
        *("sigwait needs it blocked everywhere", "crash", "", "mask(SIG_BLOCK, SIGTERM);"),
        """void *waiter(void *p) { sigset_t s = only(SIGTERM); int n; mask(SIG_BLOCK, SIGTERM);
                                   sigwait(&s, &n); assert(n == SIGTERM); return p; }
        int main(void) { pthread_t t; GAP pthread_create(&t, 0, waiter, 0);
                         kill(getpid(), SIGTERM); pthread_join(t, 0); }""",
    ),
    (
        *("two signals merge", "assertion", "SIGUSR1", "SIGRTMIN"),
        """void h(int n) { flag++; }
        int main(void) { signal(GAP, h); mask(SIG_BLOCK, GAP); raise(GAP); raise(GAP);
                         mask(SIG_UNBLOCK, GAP); assert(flag == 2); }""",
    ),
    (
        *("one handler inside another", "assertion", "sigemptyset", "sigfillset"),
        """void h(int n) { assert(!flag); flag = 1; flag = 0; }
        int main(void) { struct sigaction a = {.sa_handler = h}; GAP(&a.sa_mask);
            sigaction(SIGALRM, &a, 0); sigaction(SIGUSR1, &a, 0); alarm(1); raise(SIGUSR1); }""",
    ),
    (
        *("a blocked thread is interrupted", "deadlock", "lock(); unlock();", "sem_post(&s);"),
        """sem_t s; void h(int n) { GAP }
        int main(void) { pthread_t t; signal(SIGUSR1, h); lock();
            pthread_create(&t, 0, send_one, (void *)pthread_self()); sem_wait(&s); }""",
    ),
    (
        *("kill returns before the handler runs", "assertion", "while (!sent) {}"),
        "pthread_join(t, 0);",
        """atomic_int sent; void *tell(void *to) { send_one(to); sent = 1; return 0; }
        int main(void) { pthread_t t; signal(SIGUSR1, set_flag);
            pthread_create(&t, 0, tell, (void *)pthread_self()); GAP assert(flag); }""",
    ),
    (
        *("a poll behind a mask", "livelock", "", f"{UNBLOCK} {BLOCK}"),
        f"""int main(void) {{ signal(SIGALRM, set_flag); {BLOCK} alarm(1);
                              while (!flag) {{ GAP }} }}""",
    ),
    (
        *("one SIGCHLD for two children", "deadlock", "if", "while"),
        """void h(int n) { int saved = errno; GAP (waitpid(-1, 0, WNOHANG) > 0) flag++;
                           errno = saved; }
        int main(void) { sigset_t none; sigemptyset(&none); signal(SIGCHLD, h);
            mask(SIG_BLOCK, SIGCHLD); if (!fork() || !fork()) _exit(0);
            while (flag < 2) sigsuspend(&none); }""",
    ),
    (
        *("the child ends before there is a handler", "deadlock", "", "signal(SIGCHLD, set_flag);"),
        """int main(void) { GAP if (!fork()) _exit(0);
            signal(SIGCHLD, set_flag); sigset_t none; sigemptyset(&none);
            mask(SIG_BLOCK, SIGCHLD); while (!flag) sigsuspend(&none); }""",
    ),
    (
        *("the self-pipe trick", "deadlock", "", 'write(ends[1], "", 1);'),
        """int ends[2]; void h(int n) { int saved = errno; flag = 1; GAP errno = saved; }
        int main(void) { pipe2(ends, O_NONBLOCK); signal(SIGALRM, h); alarm(1);
            while (!flag) poll(&(struct pollfd){ends[0], POLLIN}, 1, -1); }""",
    ),
    (
        *("ppoll unblocks as it waits", "deadlock", "", BLOCK),
        """int main(void) { int ends[2]; sigset_t none; sigemptyset(&none); pipe(ends); GAP
            signal(SIGALRM, set_flag); alarm(1);
            while (!flag) assert(ppoll(&(struct pollfd){ends[0], POLLIN}, 1, 0, &none) < 0); }""",
    ),
    (
        *("a read is interrupted", "assertion", "0", "SA_RESTART"),
        """int ends[2]; void h(int n) { write(ends[1], "", 1); }
        int main(void) { char byte; pipe(ends); on(SIGALRM, h, GAP); alarm(1);
                         assert(read(ends[0], &byte, 1) == 1); }""",
    ),
    *(
        (
            *(f"{name} fails though its handler writes", "assertion", "0", "errno == EINTR"),
            f"""int ends[2]; void h(int n) {{ write(ends[1], "", 1); }}
            int main(void) {{ pipe(ends); fd_set set = {{0}}; FD_SET(ends[0], &set);
                struct pollfd both[] = {{{{ends[0], POLLIN}}, {{ends[1], POLLIN}}}};
                on(SIGALRM, h, SA_RESTART); alarm(1); assert({call} == 1 || GAP); }}""",
        )
        for name, call in (
            ("a poll of one", "poll(both, 1, -1)"),
            ("a poll of two", "poll(both, 2, -1)"),
            ("select", "select(ends[1], &set, 0, 0, 0)"),
        )
    ),
    (
        *("half a write is not restarted", "assertion", "sizeof big", "65536"),
        """int ends[2]; char big[65537], sink[4096]; void h(int n) { read(ends[0], sink, 4096); }
        void *late(void *to) { while (poll(&(struct pollfd){ends[0], POLLIN}, 1, -1) < 0) {}
                               return send_one(to); }
        int main(void) { pthread_t t; pipe(ends); on(SIGUSR1, h, SA_RESTART);
            pthread_create(&t, 0, late, (void *)pthread_self());
            assert(write(ends[1], big, sizeof big) >= GAP); pthread_join(t, 0); }""",
    ),
    (
        *("nor is half of MSG_WAITALL", "assertion", "2", "1"),
        """int ends[2]; void h(int n) { write(ends[1], "b", 1); }
        int main(void) { char both[2]; socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
            write(ends[1], "a", 1); on(SIGALRM, h, SA_RESTART); alarm(1);
            assert(recv(ends[0], both, 2, MSG_WAITALL) >= GAP); }""",
    ),
    (
        *("select uses up its timeout", "assertion", "left.tv_sec >= 8", "errno == EINTR"),
        """int main(void) { struct timeval left = {9}; on(SIGALRM, set_flag, 0); alarm(2);
            if (select(0, 0, 0, 0, &left) < 0) assert(GAP); }""",
    ),
    (
        *("SIGPIPE", "crash", "SIG_DFL", "set_flag"),
        """int main(void) { int ends[2]; pipe(ends); close(ends[0]); signal(SIGPIPE, GAP);
                            assert(write(ends[1], "", 1) < 0 && errno == EPIPE && flag); }""",
    ),
    (
        *("a repeating timer", "assertion", "flag <= 2", "flag <= 3"),
        """void h(int n) { if (++flag == 2) alarm(0); }
        int main(void) { signal(SIGALRM, h);
            setitimer(ITIMER_REAL, &(struct itimerval){{0, 10}, {0, 10}}, 0); assert(GAP); }""",
    ),
]


@pytest.fixture
def search(c_code):
    return lambda source, **options: kit.explore(None, c_code(PRELUDE + source), **options)


@pytest.mark.parametrize(
    ("verdict", "bug", "fix", "source"), [pytest.param(*row[1:], id=row[0]) for row in TWINS]
)
def test_twins(search, verdict, bug, fix, source):
    failing = search(source.replace("GAP", bug))
    assert failing.verdict == verdict, failing.summary
    passing = search(source.replace("GAP", fix))
    assert passing.verdict == "passed", passing.summary


def test_a_handler_stands_on_the_frames_that_it_interrupted(search):
    result = search("""void log_line(void) { lock(); unlock(); } void h(int n) { log_line(); }
        int main(void) { signal(SIGALRM, h); alarm(1); log_line(); }""")
    stack = result.trace.steps[-1].stack
    assert [(at.function, at.handles) for at in stack] == [
        *(("log_line", ""), ("h", "SIGALRM"), ("log_line", ""), ("main", "")),
    ]
    assert result.summary == (
        "Deadlock: main, in its handler for SIGALRM, waits for m, which it holds itself."
    )
    assert result.trace.signals == ("SIGALRM",)
    assert not signal_in(result.trace.steps[0].stack)


def test_a_watchdog_alarm_fires_early_unless_timeouts_are_late(search):
    source = "int main(void) { alarm(60); lock(); unlock(); }"
    assert "is killed by SIGALRM" in search(source).summary
    assert "late_timeouts=True" in str(search(source))
    assert search(source, late_timeouts=True).verdict == "passed"
    assert search("int main(void) { alarm(1); pause(); }", late_timeouts=True).verdict == "crash"


def test_select_may_leave_none_of_its_timeout_unless_timeouts_are_late(search):
    source = """int main(void) { int p[2]; pipe(p); write(p[1], "x", 1);
        fd_set ready = {0}; FD_SET(p[0], &ready); struct timeval left = {5, 0};
        select(p[0] + 1, &ready, 0, 0, &left); assert(left.tv_sec); }"""
    assert search(source).verdict == "assertion"
    assert search(source, late_timeouts=True).verdict == "passed"
    less = source.replace("assert(left.tv_sec)", "assert(left.tv_sec || !left.tv_usec)")
    assert search(less).verdict == "assertion"
    rare = source.replace("assert(left.tv_sec)", "assert(left.tv_sec != 3)")
    assert "only a few values" in search(rare).summary
    again = "select(p[0] + 1, &ready, 0, 0, &left); left.tv_sec = 1; assert(left.tv_sec)"
    assert search(source.replace("assert(left.tv_sec)", again)).verdict == "passed"


def test_a_parent_sees_which_signal_killed_its_child(search):
    result = search("""int main(void) { int status; if (!fork()) { raise(SIGTERM); _exit(0); }
        wait(&status); assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM); }""")
    assert result.verdict == "passed", result.summary


def test_work_that_no_handler_shares_costs_no_executions(search):
    source = """int cells[30000]; int main(void) { signal(SIGALRM, set_flag); alarm(1);
        for (int i = 0; i < COUNT; i++) cells[i] = i; return flag > 1; }"""
    small, large = (search(source.replace("COUNT", count)) for count in ("3", "30000"))
    assert (large.verdict, large.executions) == ("passed", small.executions)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("kill(getppid(), SIGTERM);", "another process"),
        ("raise(SIGSTOP);", "stopped by SIGSTOP"),
        ("setitimer(ITIMER_PROF, &(struct itimerval){0}, 0);", "processor's time"),
        ("signal(SIGALRM, set_flag); ualarm(10, 10); while (!flag) {}", "keeps on firing"),
        ("signal(SIGCHLD, SIG_IGN); fork();", "ignores SIGCHLD"),
    ],
)
def test_what_has_no_model_is_inconclusive(search, body, cause):
    result = search(f"int main(void) {{ {body} }}")
    assert result.verdict == "inconclusive"
    assert cause in result.summary
