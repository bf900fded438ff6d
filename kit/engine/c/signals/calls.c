/* The calls that handle, block, send and wait for signals. */
#include "signals/signals.h"

static bool is_reserved(int number) { /* for glibc's own use */
    return number > SIGSYS && number < SIGRTMIN;
}

word read_set(const sigset_t *set) {
    plain_access(set, sizeof(word), ACCESS_READ);
    return *(const word *)set;
}

static void write_set(sigset_t *into, word set) {
    plain_access(into, sizeof(word), ACCESS_WRITE);
    *(word *)into = set;
}

int change_disposition(int number, const struct disposition *wanted, struct disposition *old) {
    if (!is_signal(number) || is_reserved(number) ||
        (wanted && (number == SIGKILL || number == SIGSTOP)))
        return EINVAL;
    use_disposition(number, wanted ? ACCESS_WRITE : ACCESS_READ);
    *old = disposition_of(number);
    if (!wanted)
        return 0;
    put_disposition(number, *wanted);
    if (number == SIGCHLD && wanted->handler != SIG_DFL)
        follow_children();
    if (has_signals() && is_ignored(number))
        discard_pending(number);
    return 0;
}

EXPORT int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    ENTER();
    struct disposition wanted, old;
    if (action) {
        plain_access(action, sizeof *action, ACCESS_READ);
        wanted = (struct disposition){action->sa_handler, *(const word *)&action->sa_mask,
                                      action->sa_flags, false};
    }
    int error = change_disposition(number, action ? &wanted : NULL, &old);
    if (before && !error) {
        plain_access(before, sizeof *before, ACCESS_WRITE);
        *before = (struct sigaction){.sa_handler = old.handler, .sa_flags = old.flags};
        *(word *)&before->sa_mask = old.mask;
    }
    return with_errno(error);
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags) {
    struct disposition wanted = {.handler = handler, .flags = flags}, old;
    int error = handler == SIG_ERR ? EINVAL : change_disposition(number, &wanted, &old);
    return with_errno(error) ? SIG_ERR : old.handler;
}

WRAP(sighandler_t, signal, (int number, sighandler_t handler),
     set_handler(number, handler, SA_RESTART))
ALIAS(bsd_signal, signal)
/* What `signal` stands for under a strict standard, such as -std=c11. */
WRAP(sighandler_t, __sysv_signal, (int number, sighandler_t handler),
     set_handler(number, handler, SA_RESETHAND | SA_NODEFER))
ALIAS(sysv_signal, __sysv_signal)

int change_mask(int how, word set) {
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return EINVAL;
    signal_point();
    word old = self->signal_mask;
    set_mask(how == SIG_BLOCK ? old | set : how == SIG_UNBLOCK ? old & ~set : set);
    if (has_signals() && old & ~self->signal_mask)
        take_signals(false);
    return 0;
}

static int mask_signals(int how, const sigset_t *set, sigset_t *before) {
    word old = self->signal_mask;
    int error = set ? change_mask(how, read_set(set)) : 0;
    if (before && !error)
        write_set(before, old);
    return error;
}

WRAP(int, pthread_sigmask, (int how, const sigset_t *set, sigset_t *before),
     mask_signals(how, set, before))
WRAP(int, sigprocmask, (int how, const sigset_t *set, sigset_t *before),
     with_errno(mask_signals(how, set, before)))
SUCCEEDS(sigpending, (sigset_t * into),
         (signal_point(), write_set(into, pending_signals() & self->signal_mask)))

/* Another thread may run on for a little before it is interrupted. For a handler in Python that
 * is as good as covered, since it runs only at some later check anyway. */
static void post(struct thread *thread, int number, int code) {
    journal(EVENT_SEND, 0, number, &(uint8_t){thread ? thread->id : 0}, thread != NULL);
    add_pending(thread, number, code);
    if (thread == self || (!thread && is_only_taker(number)))
        take_signals(false);
    else if (disposition_of(number).handler == upcalls.trip)
        find_taker(thread, number, false);
    else
        send_courier((struct errand){number, code, thread, .is_pending = true});
    if (self->is_nudged)
        take_signals(false);
}

int send_signal(struct thread *thread, int number) {
    if (!number || !is_signal(number) || is_reserved(number))
        return number ? EINVAL : 0;
    if (!executing)
        give_up("sent a signal while a module was being imported");
    need_feature(FEATURE_SIGNALS);
    signal_point();
    post(thread, number, thread ? SI_TKILL : SI_USER);
    return 0;
}

int kill_process(pid_t process, int number) {
    if (process != process_id)
        give_up("sent a signal to another process or to a group, which the model does not cover");
    return send_signal(NULL, number);
}

/* Part of a write that has found no reader. */
void break_pipe(void) {
    if (is_ignored(SIGPIPE) && !(self->signal_mask & BIT_OF(SIGPIPE)))
        return;
    need_feature(FEATURE_SIGNALS);
    post(self, SIGPIPE, SI_USER);
}

struct thread *addressee(pthread_t handle) {
    struct thread *thread = thread_with(handle);
    struct gate *claimed = gate_at(KEY_CLAIM + thread->id), *end = gate_at(KEY_END + thread->id);
    need_feature(FEATURE_SIGNALS);
    point();
    touch_gate(claimed, false);
    touch_gate(end, false);
    if (!end->closed && thread->id && (thread->is_detached || was_joined(thread)))
        fail(FAULT_MISUSE,
             "sends a signal to a thread that has been joined, or has ended detached,");
    return thread;
}

WRAP(int, raise, (int number), with_errno(send_signal(self, number)))
WRAP(int, kill, (pid_t process, int number), with_errno(kill_process(process, number)))
WRAP(int, pthread_kill, (pthread_t handle, int number), send_signal(addressee(handle), number))

static struct want any_signal(int64_t deadline) {
    static struct gate never = {.key = KEY_ANY_SIGNAL, .closed = GATE_ALL_BITS};
    return (struct want){&never,   GATE_OPEN,  false,         deadline != NO_DEADLINE,
                         deadline, WAIT_EVENT, KEY_ANY_SIGNAL};
}

/* Changes the mask and begins the wait, if there is one, within the caller's move. Returns whether
 * a handler ran. */
bool await_with_mask(const struct want *want, word mask) {
    word outer = self->signal_mask, taken = self->signals_handled;
    self->mask_after_handler = ~outer;
    set_mask(mask);
    if (has_signals())
        take_signals(true);
    while (want && taken == self->signals_handled &&
           (await_or_signal(*want, WAKES), self->is_cut_short)) {
    }
    self->mask_after_handler = 0;
    set_mask(outer);
    return taken != self->signals_handled;
}

void suspend(word mask) {
    signal_point();
    struct want want = any_signal(NO_DEADLINE);
    await_with_mask(&want, mask);
}

WRAP(int, sigsuspend, (const sigset_t *mask), (suspend(read_set(mask)), with_errno(EINTR)))
WRAP(int, pause, (void), (suspend(self->signal_mask), with_errno(EINTR)))

int wait_for_signal(word set, int64_t deadline, siginfo_t *info) {
    set &= ~(BIT_OF(SIGKILL) | BIT_OF(SIGSTOP));
    if (set & BIT_OF(SIGCHLD))
        follow_children();
    signal_point();
    if (!remove_pending(set, info)) {
        if (deadline == DO_NOT_WAIT)
            return EAGAIN;
        set_awaited(set);
        await_or_signal(any_signal(deadline), WAKES);
        set_awaited(0);
        if (!remove_pending(set, info))
            return self->is_cut_short ? EINTR : EAGAIN;
    }
    if (info->si_signo == SIGALRM) {
        self->was_blocked = true;
        repeat_timer();
    }
    JOURNAL(EVENT_ACCEPT, 0, info->si_signo);
    return 0;
}

EXPORT int __wrap_sigwait(const sigset_t *set, int *into) {
    ENTER();
    siginfo_t info;
    for (word wanted = read_set(set); wait_for_signal(wanted, NO_DEADLINE, &info);) {
    }
    plain_access(into, sizeof *into, ACCESS_WRITE);
    *into = info.si_signo;
    return 0;
}

static int wait_with_info(const sigset_t *set, siginfo_t *into, const struct timespec *time) {
    word wanted = read_set(set);
    int64_t length = time ? read_time(time) : NO_DEADLINE;
    if (length == BAD_DEADLINE)
        return with_errno(EINVAL);
    siginfo_t info;
    int64_t deadline = !time ? NO_DEADLINE : length ? deadline_after(length) : DO_NOT_WAIT;
    if (with_errno(wait_for_signal(wanted, deadline, &info)))
        return -1;
    if (into) {
        plain_access(into, sizeof *into, ACCESS_WRITE);
        *into = info;
    }
    return info.si_signo;
}

WRAP(int, sigwaitinfo, (const sigset_t *set, siginfo_t *into), wait_with_info(set, into, NULL))
WRAP(int, sigtimedwait, (const sigset_t *set, siginfo_t *into, const struct timespec *time),
     wait_with_info(set, into, time))
