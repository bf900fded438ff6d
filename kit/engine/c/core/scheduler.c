/* Scheduling points, and the passing of the baton. */
#include "core/core.h"

enum { MAX_CONDITION = 400 };

static void park(void) {
    leave_if_done(self->id, self->state == THREAD_ENDED);
    while (sem_wait(&self->baton) != 0) {
    }
    leave_if_done(self->id, self->state == THREAD_ENDED);
}

static void begin_turn(void) {
    self->state = THREAD_LIVE;
    if (self->shown_blocked)
        journal_for(self, EVENT_UNBLOCK, 0, 0);
    self->shown_blocked = false;
    if (!open_timeout_move())
        open_move();
}

static void journal_standstill(void) {
    bool is_spinning = self->state == THREAD_SPINNING;
    if (!is_spinning && !(self->state == THREAD_LIVE && self->want.gate && !self->is_nudged))
        return;
    if (is_spinning)
        journal_spin();
    else
        JOURNAL(EVENT_AT_GATE, self->want.target, self->want.kind);
    if (!is_eager(self) && self->want.kind != WAIT_SLEEP) {
        journal_for(self, EVENT_BLOCK, 0, 0);
        self->shown_blocked = true;
    }
}

static void note_opening(void) {
    word opening = (word)(self->state == THREAD_LIVE && is_eager(self)) << 63;
    FOR_EACH_THREAD(thread) {
        opening |= (word)can_run(thread) << thread->id % 63;
    }
    exchange->openings[report->move_count] = opening;
}

static void hand_over(void) {
    int saved_errno = errno;
    if (matches_states())
        recollect_point();
    upcalls.end_move();
    if (proxy_id) {
        upcalls.hand_over_to_proxy();
        errno = saved_errno;
        return;
    }
    wake_sleepers(close_move());
    if (has_signals())
        divert_nudged_threads();
    if (plan->keeps_journal)
        journal_standstill();
    offer_timeouts();
    if (matches_states())
        upcalls.end_if_searched();
    if (plan->steering == STEER_LOOSELY)
        note_opening();
    struct thread *next = pick_next();
    if (!next)
        conclude();
    if (next != self) {
        self->follows_spurious = false;
        void *python_state = upcalls.drop_real_gil();
        running = next;
        sem_post(&next->baton);
        park();
        upcalls.retake_real_gil(python_state);
    }
    begin_turn();
    errno = saved_errno;
}

void await_first_turn(void) {
    park();
    begin_turn();
}

/* Whether the move that has just begun went on a signal, so that the thread is to wait again. */
static bool is_interrupted(const struct want *want, enum on_signal on_signal) {
    return has_signals() && upcalls.interrupt(want, on_signal) && !self->is_cut_short;
}

bool await(struct want want) {
    return await_or_signal(want, RESUMES);
}

bool await_or_signal(struct want want, enum on_signal on_signal) {
    /* A handler that runs just before the call does not cut it short. */
    if (on_signal != RESUMES && on_signal != WAKES && has_signals() && !self->in_python)
        optional_point(report->thread_count > 1);
    if (!executing && !gate_lets_through(&want) && !want.is_timed)
        give_up("waited for ever while a module was being imported");
    self->want = want;
    if (is_probing && !gate_lets_through(&want) && !want.is_timed)
        end_execution(ENDING_REDUNDANT, 0);
    self->is_cut_short = false;
    for (bool is_due = executing && !is_probing; is_due;
         is_due = is_interrupted(&want, on_signal)) {
        self->want = want;
        if (plan->keeps_journal)
            stops_here();
        if (has_signals() && on_signal != WAKES && upcalls.has_python_handlers_for(&want))
            nudge(self);
        hand_over();
    }
    if (self->is_cut_short)
        return false;
    bool is_open = gate_lets_through(&want);
    self->want = (struct want){0};
    if (want.gate)
        touch_gate(want.gate, want.changes_gate && is_open);
    if (!self->in_python)
        check_library_loaded();
    if (!is_open) {
        wait_out(want.deadline);
        if (want.kind != WAIT_SLEEP) {
            report->sightings |= SAW_TIMEOUT;
            JOURNAL(EVENT_TIME_OUT, want.target, want.kind);
        }
    }
    return is_open;
}

void point(void) {
    optional_point(true);
}

/* A schedule string may switch at any of these, so that it does not depend on which of them the
 * search needed. They are counted whenever a journal is kept. */
void optional_wait(bool is_needed, struct want want) {
    if (self->device_depth)
        return;
    if (is_needed)
        await(want);
    while (!is_needed && executing && plan->keeps_journal && stops_here()) {
        self->want = want;
        hand_over();
        if (is_interrupted(&want, RESUMES))
            continue;
        self->want = (struct want){0};
        if (!self->in_python)
            check_library_loaded();
        break;
    }
}

void optional_point(bool is_needed) {
    optional_wait(is_needed, (struct want){0});
}

/* Returns only to a spinner that is woken. */
void stop(enum thread_state state) {
    self->state = state;
    hand_over();
}

void park_if_spinning(void) {
    if (!is_only_spinning())
        return;
    if (was_seen_in_pass() && by_chance(true, 2)) {
        note_news();
        return;
    }
    if (!executing)
        give_up("looped for ever while a module was being imported");
    report->sightings |= SAW_SPIN;
    self->want = (struct want){.kind = WAIT_SPIN};
    stop(THREAD_SPINNING);
    self->want = (struct want){0};
    note_progress();
    is_interrupted(&(struct want){0}, RESUMES);
}

static NORETURN void fail_as(enum event event, enum fault fault, word address, const void *data,
                             word bytes) {
    if (!executing)
        give_up("failed while a module was being imported");
    note_progress(); /* it may owe this to a leap of the clock */
    record_fault(fault, self->site);
    journal(event, address, fault, data, bytes);
    if (plan->keeps_going)
        stop(THREAD_HALTED);
    check_schedule_used();
    end_execution(ENDING_FAILED, 0);
}

void fail(enum fault fault, const char *words) {
    fail_as(EVENT_FAIL, fault, 0, words, strlen(words));
}

void fail_check(const char *condition) {
    fail_as(EVENT_FAIL_CHECK, FAULT_ASSERTION, 0, condition, strnlen(condition, MAX_CONDITION));
}

static enum fault fault_of(enum flaw flaw) {
    switch (flaw) {
    case FLAW_FREED:
    case FLAW_FREED_TWICE:
    case FLAW_THREAD_ENDED:
    case FLAW_UNLOADED:
    case FLAW_RETURNED:
    case FLAW_OUT_OF_SCOPE:
    case FLAW_DESTRUCTED:
    case FLAW_REMOVED:
    case FLAW_DROPPED:
        return FAULT_USE_AFTER_FREE;
    case FLAW_OUTSIDE_BLOCK:
    case FLAW_PAST_END:
    case FLAW_BEFORE_START:
    case FLAW_BAD_INDEX:
    case FLAW_NOT_ALLOCATED:
        return FAULT_CRASH;
    default:
        return FAULT_MISUSE;
    }
}

void breach(enum action attempt, const volatile void *object, enum flaw flaw) {
    fail_as(EVENT_BREACH, fault_of(flaw), (word)object, (uint8_t[]){attempt, flaw}, 2);
}

void check_library_loaded(void) {
    if (!(plan->features & FEATURE_UNLOAD) || !self->depth)
        return;
    struct gate *mapped = gate_at(KEY_LIBRARY);
    touch_gate(mapped, false);
    watch_gate(mapped);
    if (library.is_unloaded)
        breach(ACTION_RUN, (void *)KEY_LIBRARY, FLAW_UNLOADED);
}
