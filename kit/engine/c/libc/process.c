/* The life of the process: main, exit, the killing of threads, and fork. */
#include "libc/libc.h"

#include <stdio.h>
#include <sys/wait.h>

enum { ROOM_FOR_EXIT = 1 << 18, MAX_FORKS = 32 };

/* The exiting thread only stops. The others run on, which covers their running first. */
void exit_program(int status, bool runs_destructors) {
    finish_write();
    note_progress();
    word site = self->site;
    if (runs_destructors) {
        run_thread_exit_handlers();
        self->site = site;
        run_destructors(true);
    }
    if (status & 0xff) {
        char phrase[64];
        snprintf(phrase, sizeof phrase, "exits with status %d", status & 0xff);
        self->site = site;
        fail(FAULT_ASSERTION, phrase);
    }
    JOURNAL(EVENT_EXIT, 0, 0);
    program_exited = true;
    stop(THREAD_HALTED);
    __builtin_unreachable();
}

/* Leaves a gap above main's frame, so that its variables are intact for threads that run on. */
static __attribute__((noinline)) int call_main(int (*entry)(int, char **, char **)) {
    char name[] = "program", *arguments[] = {name, NULL}, *environment[] = {NULL};
    volatile char *gap = __builtin_alloca(ROOM_FOR_EXIT);
    gap[0] = 0;
    return entry(1, arguments, environment) + gap[0];
}

EXPORT void kit_run_main(int (*entry)(int, char **, char **), bool returns_status) {
    int status = call_main(entry);
    exit_program(returns_status ? status : 0, true);
}

WRAP(void, exit, (int status), exit_program(status, true))
WRAP(void, _exit, (int status), exit_program(status, false))
ALIAS(_Exit, _exit)

/* This move conflicts with every other thread's next one, although those never run after it. */
static void overtake_other_threads(void) {
    flag_move(MOVE_TOUCHES_ALL);
    wake_sleepers(close_move());
    FOR_EACH_THREAD(thread) {
        if (thread != self && thread->state == THREAD_LIVE)
            record_unrun_move(thread);
    }
    note_progress();
}

/* Starts a move that follows all earlier ones and that no thread can overtake. */
static void begin_barrier(void) {
    self->want = (struct want){0};
    skip_planned_move();
    open_move();
    flag_move(MOVE_TOUCHES_ALL | MOVE_IS_BARRIER);
}

/* Its locks stay locked. Meeting its writes later is no data race, but it does make them
 * scheduling points, so that the thread can be lost between two of them. */
static void lose(struct thread *thread, bool is_joinable) {
    thread->is_lost = true;
    if (thread->state == THREAD_ENDED)
        return;
    journal_for(thread, EVENT_END, 0, is_joinable ? MANNER_KILLED : MANNER_NOT_COPIED);
    if (thread->queued_on)
        thread->queued_on->count--;
    thread->queued_on = NULL;
    thread->shown_blocked = false;
    thread->state = THREAD_ENDED;
    if (is_joinable)
        mark_ended(thread);
}

static void lose_other_threads(bool are_joinable) {
    begin_barrier();
    FOR_EACH_THREAD(thread) {
        if (thread != self)
            lose(thread, are_joinable);
    }
}

void kill_other_threads(void) {
    point();
    overtake_other_threads();
    lose_other_threads(true);
}

/* These three are registered first, so they run nearest to the fork itself. */
static void before_fork(void) {
    if (!executing)
        return;
    finish_write();
    if (self->in_python)
        upcalls.python_point(true);
    else
        point();
    if (++report->fork_count > MAX_FORKS)
        give_up("forked more often than the limit of 32 times");
    JOURNAL(EVENT_FORK, 0, 0);
    overtake_other_threads();
}

static void in_child(void) {
    if (!executing)
        return;
    in_forked_child = true;
    program_exited = false;
    self->is_daemon = false;
    report->process = getpid();
    lose_other_threads(false);
}

/* The child shares nothing with its parent, so it loses nothing by running to its end first. */
static void in_parent(void) {
    if (!executing)
        return;
    siginfo_t child = {0};
    while (waitid(P_ALL, 0, &child, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
    }
    if (report->ending)
        _exit(0);
    if (child.si_code != CLD_EXITED || child.si_status || report->process != (word)child.si_pid)
        give_up("forked a child that the scheduler lost track of");
    report->process = getpid();
    waitpid(child.si_pid, NULL, 0);
    resume_after_child();
    begin_barrier();
    JOURNAL(EVENT_FORK, 0, 1);
}

void install_fork_handlers(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}

WRAP(pid_t, fork, (void), fork())

/* The child has already run to its end, with status 0. */
EXPORT pid_t __wrap_waitpid(pid_t child, int *status) {
    ENTER();
    if (status) {
        plain_access(status, sizeof *status, ACCESS_WRITE);
        *status = 0;
    }
    return child;
}
