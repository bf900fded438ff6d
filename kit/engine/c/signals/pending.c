/* Masks, the signals that are pending, and which thread is to take one. */
#include "signals/signals.h"

enum { FIRST_QUEUED = 32 }; /* a lower signal that is sent again while it is pending is lost */

/* One for each thread, and one for the process. */
struct inbox {
    struct gate *gate; /* stands for this, and for the thread's mask */
    word pending, awaited;
    word routed; /* those of `pending` that were sent to the process */
    struct {
        word count;
        word sent; /* how often, to the process. A thread's is as of when it last left it there */
        int code;
    } of[LAST_SIGNAL + 1];
    struct vector_clock *released;
    pid_t process;
};

static struct inbox *inbox_of(const struct thread *thread, bool writes) {
    static struct map inboxes;
    word key = KEY_INBOX + (thread ? thread->id : MAX_THREADS);
    struct inbox *inbox = map_entry(&inboxes, key, sizeof *inbox);
    if (inbox->process != process_id) /* a forked child starts with none */
        *inbox = (struct inbox){.gate = gate_at(key), .process = process_id};
    touch_gate(inbox->gate, writes);
    return inbox;
}

void set_mask(word mask) {
    if (has_signals())
        inbox_of(self, true);
    self->signal_mask = mask & ~(BIT_OF(SIGKILL) | BIT_OF(SIGSTOP));
}

/* The thread takes these although it blocks them, as in sigwait. */
void set_awaited(word set) {
    inbox_of(self, true)->awaited = set;
}

word pending_signals(void) {
    if (!has_signals())
        return 0;
    flag_move(MOVE_VARIES);
    const struct inbox *own = inbox_of(self, false), *shared = inbox_of(NULL, false);
    watch_memory(own->gate->key, 1);
    watch_memory(shared->gate->key, 1);
    return own->pending | shared->pending;
}

static void add_to(struct inbox *inbox, int number, int code) {
    inbox->pending |= BIT_OF(number);
    inbox->of[number].count = number < FIRST_QUEUED ? 1 : inbox->of[number].count + 1;
    inbox->of[number].code = code;
    release(&inbox->released);
    record_change(inbox->gate->key, 1, false);
}

static int remove_from(struct inbox *inbox, int number) {
    touch_gate(inbox->gate, true);
    if (!--inbox->of[number].count)
        inbox->pending &= ~BIT_OF(number);
    inbox->routed &= inbox->pending;
    acquire(inbox->released);
    record_change(inbox->gate->key, 1, false);
    return inbox->of[number].code;
}

static bool is_about_to_be_taken(int number) {
    FOR_EACH_THREAD(thread) {
        if (!thread->is_courier && inbox_of(thread, false)->routed & BIT_OF(number))
            return true;
    }
    return false;
}

void add_pending(struct thread *thread, int number, int code) {
    struct inbox *inbox = inbox_of(thread, true);
    const struct thread *judge = thread ?: threads[forker]; /* as in Linux, the first thread */
    inbox_of(judge, false);
    flag_move(MOVE_VARIES);
    bool is_merged = !thread && number < FIRST_QUEUED && is_about_to_be_taken(number);
    if (!is_merged && (judge->signal_mask & BIT_OF(number) || !is_ignored(number))) {
        add_to(inbox, number, code);
        inbox->of[number].sent += !thread;
    }
    note_progress();
}

/* As in Linux, the thread's own come first, and then the lowest number. */
int remove_pending(word among, siginfo_t *info) {
    if (!(pending_signals() & among))
        return 0;
    struct inbox *inbox = inbox_of(self, false);
    if (!(inbox->pending & among))
        inbox = inbox_of(NULL, false);
    int number = __builtin_ctzl(inbox->pending & among) + 1;
    *info = (siginfo_t){.si_signo = number, .si_code = remove_from(inbox, number)};
    info->si_pid = info->si_code <= 0 ? process_id : 0;
    note_progress();
    return number;
}

static void discard_from(const struct thread *thread, int number) {
    struct inbox *inbox = inbox_of(thread, true);
    inbox->routed &= inbox->pending &= ~BIT_OF(number);
    inbox->of[number].count = 0;
}

void discard_pending(int number) {
    discard_from(NULL, number);
    FOR_EACH_THREAD(thread) {
        if (!thread->is_courier)
            discard_from(thread, number);
    }
}

static bool is_alive(const struct thread *thread) {
    struct gate *end = gate_at(KEY_END + thread->id);
    touch_gate(end, false);
    return end->closed && !thread->is_lost;
}

static bool would_take(const struct thread *thread, int number) {
    word open = inbox_of(thread, false)->awaited | ~thread->signal_mask;
    return is_alive(thread) && open & BIT_OF(number);
}

/* POSIX lets any of them have a signal that is sent to the process. */
static word list_takers(int number, struct thread **takers) {
    word count = 0;
    flag_move(MOVE_VARIES);
    touch_gate(gate_at(KEY_END + report->thread_count), false); /* that of the next to start */
    FOR_EACH_THREAD(thread) {
        if (thread->is_courier)
            continue;
        if (would_take(thread, number))
            takers[count++] = thread;
        /* Python's main thread is really still there, waiting for this one. */
        if (threads[0]->state == THREAD_ENDED && !in_forked_child && !thread->is_daemon &&
            is_alive(thread))
            need_feature(FEATURE_MAIN_END);
    }
    return count;
}

bool is_only_taker(int number) {
    struct thread *takers[MAX_THREADS];
    return list_takers(number, takers) == 1 && takers[0] == self;
}

/* Linux tells only one thread of a signal for the process, which may be any that has yet to come
 * out of the kernel. So all but the last of them can leave it pending. */
static bool leaves_to_another(int number) {
    struct thread *takers[MAX_THREADS];
    word sent = inbox_of(NULL, false)->of[number].sent, count = list_takers(number, takers);
    inbox_of(self, true)->of[number].sent = sent;
    while (count--)
        if (inbox_of(takers[count], false)->of[number].sent != sent)
            return true;
    return false;
}

bool must_take_signals(void) {
    word open = pending_signals() & ~self->signal_mask;
    if (inbox_of(self, false)->pending & open)
        return true;
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (open & BIT_OF(number) && !leaves_to_another(number))
            return true;
    return false;
}

/* Linux picks the main thread if it can, and Python relies on that. The one that it picks may be
 * slow, or block the signal, which then `lingers` until another takes it. */
static struct thread *choose_taker(int number, bool may_linger, bool *lingers) {
    struct thread *takers[MAX_THREADS];
    word count = list_takers(number, takers);
    if (count && takers[0]->id == forker && disposition_of(number).handler == upcalls.trip)
        return takers[0];
    if (count < 2)
        return count ? takers[0] : NULL;
    /* Linux may wake one that is in sigwait, only for another to take the signal first. */
    struct thread *waiter = NULL;
    for (word i = 0; i < count; i++)
        waiter = inbox_of(takers[i], false)->awaited ? takers[i] : waiter;
    word at_once = waiter ? 2 * count : count, choice = choose(at_once + may_linger);
    if ((*lingers = choice == at_once))
        return NULL;
    if (choice >= count)
        nudge(waiter);
    return takers[choice % count];
}

/* Nudges a thread that can take the signal, if it is still pending. False if it lingers. */
bool find_taker(struct thread *thread, int number, bool may_linger) {
    bool lingers = false;
    flag_move(MOVE_VARIES);
    struct inbox *inbox = inbox_of(thread, false);
    if (!(inbox->pending & BIT_OF(number)))
        return true;
    if (thread && !would_take(thread, number)) {
        thread = NULL;
    } else if (!thread && (thread = choose_taker(number, may_linger, &lingers))) {
        add_to(inbox_of(thread, true), number, remove_from(inbox, number));
        inbox_of(thread, true)->routed |= BIT_OF(number);
    }
    if (thread)
        nudge(thread);
    enum thread_state state = (thread ?: threads[forker])->state;
    if (self->is_courier && !lingers && state != THREAD_HALTED && state != THREAD_ENDED)
        journal(EVENT_ARRIVE, 0, number, &(uint8_t){thread ? thread->id : 0}, thread != NULL);
    return !lingers;
}
