/* The ways in which an execution ends. */
#include "rewind.h"

#include <signal.h>
#include <stdio.h>

enum { SIGNAL_STACK_BYTES = 1 << 16, NULL_PAGE_BYTES = 4096, STACK_GUARD_BYTES = 1 << 20 };

void end_execution(enum ending ending, word detail) {
    close_move();
    report->ending = ending;
    report->detail = detail;
    rewind_if_possible();
    _exit(0);
}

void give_up(const char *reason) {
    snprintf(report->reason, sizeof report->reason, "%s", reason);
    report->frame_count = capture_frames(report->frames);
    raise(SIGUSR1); /* Python's faulthandler writes down this thread's stack */
    end_execution(ENDING_GAVE_UP, self && self->in_python);
}

static void record_fault(enum fault fault, word site) {
    if (report->fault)
        return;
    report->fault = fault;
    report->fault_site = site;
    report->fault_move = report->move_count;
}

void fail(enum fault fault, word address, const char *phrase) {
    if (!executing)
        give_up("failed while a module was being imported");
    note_progress(); /* it may owe this to a leap of the clock */
    record_fault(fault, self->site);
    journal(EVENT_FAIL, address, fault, phrase, strlen(phrase));
    if (plan->keeps_going)
        stop(THREAD_HALTED);
    check_schedule_used();
    end_execution(ENDING_FAILED, 0);
}

static bool is_blocked(const struct thread *thread) {
    return thread->state == THREAD_LIVE && !can_run(thread);
}

static bool is_in_wait_cycle(const struct thread *start) {
    const struct thread *thread = start;
    for (word hops = 0; thread && is_blocked(thread) && hops < report->thread_count; hops++)
        if ((thread = thread->want.gate->owner) == start)
            return true;
    return false;
}

/* Called when the picker has nobody to run. */
void conclude(void) {
    bool is_awaited = false, is_covered = false, spins = false, has_cycle = false;
    word blocked_sites = 0;
    FOR_EACH_THREAD(thread) {
        is_awaited |= (outlives_main || !thread->is_daemon) && thread->state != THREAD_ENDED;
        is_covered |= can_run(thread);
        if (thread->is_daemon &&
            threads[0]->clock.time[thread->id] < thread->clock.time[thread->id])
            report->sightings |= SAW_UNJOINED_THREAD;
        if (thread->state == THREAD_SPINNING) {
            spins = true;
            is_covered |= spin_is_stale(thread);
        }
        if (is_blocked(thread))
            record_unrun_move(thread);
        if (is_in_wait_cycle(thread)) {
            has_cycle = true;
            blocked_sites += mix(0, thread->site);
        }
    }
    bool has_ended = program_exited || !is_awaited;
    if (has_ended && in_forked_child && !report->fault) {
        bool has_sleepers = false;
        FOR_EACH_THREAD(thread) {
            has_sleepers |= can_run(thread);
        }
        if (!has_sleepers)
            _exit(0); /* the parent goes on */
    }
    check_schedule_used();
    if (has_ended && !in_forked_child)
        report->sightings |= SAW_PROGRAM_END;
    if (report->fault)
        end_execution(ENDING_FAILED, 0);
    if (has_ended && !in_forked_child)
        end_execution(ENDING_FINISHED, 0);
    if (is_covered)
        end_execution(ENDING_REDUNDANT, 0);
    FOR_EACH_THREAD(thread) {
        if ((is_blocked(thread) || thread->state == THREAD_SPINNING) && !thread->shown_blocked)
            journal_for(thread, EVENT_BLOCK, 0, 0);
    }
    record_fault(spins && !has_cycle ? FAULT_LIVELOCK : FAULT_DEADLOCK, blocked_sites);
    end_execution(ENDING_FAILED, 0);
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    if (!self || self != running || !executing)
        _exit(1);
    word sites[MAX_FRAMES], address = (word)info->si_addr;
    if (!self->in_python && capture_frames(sites))
        self->site = sites[0];
    if (number == SIGABRT)
        fail(FAULT_ASSERTION, 0, "aborts");
    if (number == SIGFPE)
        fail(FAULT_CRASH, 0, "divides by zero or overflows a division (SIGFPE)");
    if (number == SIGILL || number == SIGTRAP)
        fail(FAULT_CRASH, 0, "runs into a trap or an illegal instruction");
    if (info->si_code > 0 && info->si_code != SI_KERNEL && address < NULL_PAGE_BYTES)
        fail(FAULT_CRASH, 0, "follows a null pointer (segmentation fault)");
    if (address - (self->stack_low - STACK_GUARD_BYTES) < 2 * STACK_GUARD_BYTES)
        fail(FAULT_CRASH, 0, "overflows its stack (segmentation fault)");
    fail(FAULT_CRASH, 0, "uses memory that it may not (segmentation fault)");
}

/* The watchdog's signal. Only the running thread can say where it is. */
static void on_stall(int number) {
    if (self == running)
        give_up("");
    pthread_kill(running->real, number);
}

void install_signal_handlers(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        sigaction(fatal[i], &action, NULL);
    signal(SIGUSR2, on_stall);
}

/* So that a thread that has overflowed its stack can still report it. */
void install_signal_stack(void) {
    stack_t stack = {.ss_sp = allocate(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
    sigaltstack(&stack, NULL);
}

EXPORT void __wrap___assert_fail(const char *condition) {
    ENTER();
    char phrase[512];
    snprintf(phrase, sizeof phrase, "fails the check `%.400s`", condition);
    fail(FAULT_ASSERTION, 0, phrase);
}

EXPORT void __wrap_abort(void) {
    ENTER();
    fail(FAULT_ASSERTION, 0, "calls abort()");
}
