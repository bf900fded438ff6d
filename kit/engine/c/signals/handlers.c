/* Taking signals: running their handlers, and what that does to the wait that they interrupt. */
#include "signals/signals.h"

#include <stdio.h>

static NORETURN void take_default_action(int number) {
    char words[100];
    word stops = BIT_OF(SIGSTOP) | BIT_OF(SIGTSTP) | BIT_OF(SIGTTIN) | BIT_OF(SIGTTOU);
    if (stops & BIT_OF(number)) {
        snprintf(words, sizeof words, "was stopped by %s, which the model does not cover",
                 name_of_signal(number));
        give_up(words);
    }
    if (in_forked_child && number != SIGABRT)
        kill_child(number);
    snprintf(words, sizeof words, "is killed by %s", name_of_signal(number));
    fail(number == SIGABRT ? FAULT_ASSERTION : FAULT_CRASH, words);
}

/* Neither may lie among the frames of the program, which are all that its stack should hold. */
struct arguments {
    siginfo_t info;
    ucontext_t context;
};

static void call_handler(void (*handler)(int), const siginfo_t *info) {
    static word serial;
    struct arguments *arguments = allocate(sizeof *arguments);
    const struct thread *thread = self;
    const word site = thread->site, place = thread->python_place, pointer = thread->stack_pointer;
    const word first_fresh = thread->first_fresh_handler, mask_for_wait = thread->mask_for_wait;
    const bool in_python = thread->in_python, is_departing = thread->is_departing;
    const bool is_volatile = thread->is_volatile;
    struct interruption interruption = {self->interruption, in_python ? NULL : self->call,
                                        ++serial};
    arguments->info = *info;

    const int old_errno = errno;
    journal(EVENT_NAME, (word)&errno, sizeof errno, "errno", strlen("errno"));
    JOURNAL(EVENT_HANDLE, 0, info->si_signo);
    void *python_state = in_python ? upcalls.drop_real_gil() : NULL;
    self->interruption = &interruption;
    self->handlers_running++;
    self->is_departing = false;
    self->mask_for_wait = 0;
    ((void (*)(int, siginfo_t *, void *))(void (*)(void))handler)(info->si_signo, &arguments->info,
                                                                  &arguments->context);
    finish_write();
    self->first_fresh_handler = 0;
    if (errno != old_errno)
        journal_access((word)&errno, sizeof errno, true);
    check_races((word)&errno, sizeof errno, ACCESS_WRITE | ACCESS_QUIET, 0); /* any call may */
    self->handlers_running--;
    self->interruption = interruption.outer;
    if (in_python)
        upcalls.retake_real_gil(python_state);

    self->site = site, self->python_place = place, self->stack_pointer = pointer;
    self->in_python = in_python, self->is_departing = is_departing, self->is_volatile = is_volatile;
    self->call = interruption.call, self->mask_for_wait = mask_for_wait;
    self->first_fresh_handler = first_fresh ?: interruption.serial;
    JOURNAL(EVENT_RESUME, 0, info->si_signo);
    note_news();
}

/* The caller has made a scheduling point. */
struct taken take_signals(bool was_blocked) {
    struct taken taken = {0};
    siginfo_t info;
    take_nudge();
    for (int number; (number = remove_pending(~self->signal_mask, &info));) {
        self->was_blocked = was_blocked;
        if (is_ignored(number))
            continue;
        struct disposition how = disposition_of(number);
        if (how.handler == SIG_DFL)
            take_default_action(number);
        if (number == SIGALRM)
            repeat_timer();
        if (how.flags & SA_RESETHAND)
            put_disposition(number, (struct disposition){SIG_DFL, how.mask, how.flags, false});
        self->signals_handled++;
        taken.any = true;
        taken.any_without_restart |= !(how.flags & SA_RESTART);
        if (how.handler == upcalls.trip) {
            upcalls.trip(number);
            continue;
        }
        word mask = self->signal_mask, after = self->mask_after_handler ?: ~mask;
        self->mask_after_handler = 0;
        set_mask(mask | how.mask | (how.flags & SA_NODEFER ? 0 : BIT_OF(number)));
        call_handler(how.handler, &info);
        set_mask(~after);
    }
    return taken;
}

/* On its way out of the kernel, a thread takes whatever it has been told of by then. */
static bool is_system_call(const struct want *want) {
    return want->kind == WAIT_SLEEP || want->kind == WAIT_JOIN ||
           (want->kind >= WAIT_READ && want->kind <= WAIT_POLL);
}

static bool is_cut_short(enum on_signal on_signal, struct taken taken) {
    switch (on_signal) {
    case WAKES:
        return true;
    case ENDS:
        return taken.any;
    case FAILS:
        return taken.any && !self->in_python; /* Python tries again by itself */
    case MAY_RESTART:
        return taken.any_without_restart && !self->in_python;
    default:
        return false;
    }
}

/* Comes as each move begins. Returns whether it has gone on something other than `want`. */
bool interrupt(const struct want *want, enum on_signal on_signal) {
    if (self->is_courier)
        return false;
    self->want = (struct want){0};
    if (want->gate)
        touch_gate(want->gate, false);
    bool is_blocked = !gate_lets_through(want), is_diverted = self->is_nudged;
    if (!is_diverted && is_blocked && want->is_timed)
        is_diverted = expire_timer_by(want->deadline);
    bool is_nudged = self->is_nudged, is_cut = false;
    struct taken taken = {0};
    if (is_nudged || (is_system_call(want) && must_take_signals()))
        taken = take_signals(is_blocked);
    if ((is_blocked || on_signal == WAKES) && (is_nudged || taken.any))
        is_cut = is_cut_short(on_signal, taken);
    if (is_blocked && is_nudged && on_signal != WAKES && upcalls.has_python_handlers_for(want))
        is_cut |= !upcalls.run_python_handlers();
    self->is_cut_short = is_cut;
    return taken.any || (is_diverted && is_blocked);
}
