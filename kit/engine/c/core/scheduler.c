/* Scheduling points, and the passing of the baton. */
#include "rewind.h"

__thread struct thread *self;
struct thread *threads[MAX_THREADS];
struct thread *running;

bool gate_lets_through(const struct want *want) {
    return !want->gate || (~want->gate->closed & want->needs);
}

bool can_run(const struct thread *thread) {
    /* The exact search leaves a spinner parked: another execution has it read the new value. */
    if (thread->state == THREAD_SPINNING)
        return polls_again(thread) || (plan->steering != STEER_EXACTLY && spin_is_stale(thread));
    return thread->state == THREAD_LIVE &&
           (can_time_out(thread) || gate_lets_through(&thread->want) || is_stranded(thread));
}

/* It can run without letting time pass. */
bool is_eager(const struct thread *thread) {
    return can_run(thread) && gate_lets_through(&thread->want);
}

static void park(void) {
    leave_if_done();
    while (sem_wait(&self->baton) != 0) {
    }
    leave_if_done();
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
    if (!is_spinning && !(self->state == THREAD_LIVE && self->want.gate))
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

static void hand_over(void) {
    int saved_errno = errno;
    close_move();
    if (plan->keeps_journal)
        journal_standstill();
    offer_timeouts();
    struct thread *next = pick_next();
    if (!next)
        conclude();
    if (next != self) {
        void *python_state = drop_real_gil();
        running = next;
        sem_post(&next->baton);
        park();
        retake_real_gil(python_state);
    }
    begin_turn();
    errno = saved_errno;
}

void await_first_turn(void) {
    park();
    begin_turn();
}

bool await(struct want want) {
    if (!executing && !gate_lets_through(&want) && !want.is_timed)
        give_up("waited for ever while a module was being imported");
    self->want = want;
    if (executing) {
        stops_here();
        hand_over();
    }
    bool is_open = gate_lets_through(&want);
    self->want = (struct want){0};
    if (want.gate)
        touch_gate(want.gate, want.changes_gate && is_open);
    if (!self->in_python)
        check_library_loaded();
    if (!is_open) {
        advance_clock(want.deadline);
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
    if (is_needed) {
        await(want);
    } else if (executing && stops_here()) {
        self->want = want;
        hand_over();
        self->want = (struct want){0};
        if (!self->in_python)
            check_library_loaded();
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

void need_feature(enum feature feature) {
    if (executing && !(plan->features & feature))
        end_execution(ENDING_NEEDS_FEATURE, feature);
}
