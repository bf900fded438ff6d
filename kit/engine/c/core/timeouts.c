/* The virtual clock, and the choice of who times out.
 *
 * With FEATURE_LATE_TIMEOUTS, a timed wait is an ordinary wait until nothing else can run. Then the
 * one with the earliest deadline times out, in a move that follows all others so far.
 *
 * A loop that does nothing but time out would always come first, and ends up parked as a spinner.
 * Once a thread is known to do that, later deadlines are tried ahead of its own as well.
 *
 * A sleep may end at any moment, and so ahead of a shorter timeout. If there is one, a last
 * search has FEATURE_PUNCTUALITY, under which sleeps too wait for their turn. A deadline for
 * several waits runs on between them, so it needs that from the start. */
#include "core/core.h"

int64_t clock_time = START_TIME, time_ticked, time_slept;
bool has_shared_deadline;

/* Until a program reads the clock, the order in which it moves cannot be seen. */
void touch_clock(bool writes) {
    if (plan->features & FEATURE_CLOCK)
        touch_gate(gate_at(KEY_CLOCK), writes);
}

void advance_clock(int64_t deadline) {
    touch_clock(true);
    if (clock_time < deadline)
        clock_time = deadline;
}

/* The running thread has slept, or timed out. */
void wait_out(int64_t deadline) {
    time_slept += deadline > clock_time ? deadline - clock_time : 0;
    advance_clock(deadline);
    self->time_waited += self->timeout;
    self->timeout = self->idle_readings = 0;
}

static word poller_feature(const struct thread *thread) {
    return (word)1 << (32 + thread->id % 32);
}

/* A spinner that watches this has a timeout in its loop. */
static struct gate *idleness(void) {
    return gate_at(KEY_CLOCK);
}

/* A thread that has failed or exited only seems to have stopped, and so does a stale spinner. */
static bool is_idle(void) {
    bool is_awaited = false;
    FOR_EACH_THREAD(thread) {
        if (can_run(thread) || thread->state == THREAD_HALTED ||
            (thread->state == THREAD_SPINNING && spin_is_stale(thread)))
            return false;
        is_awaited |= (outlives_main || !thread->is_daemon) && thread->state != THREAD_ENDED;
    }
    return is_awaited;
}

static void check_for_overrun(void) {
    static int64_t shortest_timeout = INT64_MAX, total_sleep;
    if (self->want.kind == WAIT_SLEEP && total_sleep < shortest_timeout)
        total_sleep += self->want.deadline - clock_time;
    else if (is_late(self) && self->want.deadline - clock_time < shortest_timeout)
        shortest_timeout = self->want.deadline - clock_time;
    if (!total_sleep || total_sleep < shortest_timeout)
        return;
    report->sightings |= SAW_OVERRUN;
    if (has_shared_deadline)
        need_feature(FEATURE_PUNCTUALITY);
}

void offer_timeouts(void) {
    if (!(plan->features & FEATURE_LATE_TIMEOUTS))
        return;
    if (!(plan->features & FEATURE_PUNCTUALITY))
        check_for_overrun();
    if (stale_poller == self)
        stale_poller = NULL;
    if (self->state == THREAD_SPINNING && spin_watches(self, idleness())) {
        if (spin_is_stale(self))
            stale_poller = self;
        else if (!(plan->features & poller_feature(self)))
            end_execution(ENDING_NEEDS_FEATURE, poller_feature(self));
    }
    if (!is_idle())
        return;
    int64_t latest = INT64_MAX;
    word waiting = 0;
    FOR_EACH_THREAD(thread) {
        if (thread->state != THREAD_LIVE || !is_late(thread))
            continue;
        waiting++;
        if (!(plan->features & poller_feature(thread)) && thread->want.deadline < latest)
            latest = thread->want.deadline;
    }
    if (waiting > 1)
        need_feature(FEATURE_CLOCK);
    FOR_EACH_THREAD(thread) {
        if (thread->state != THREAD_LIVE)
            continue;
        if (waiting)
            record_unrun_move(thread);
        /* Readings could have come in another order, so what they add decides no tie. */
        thread->is_due = is_late(thread) && thread->want.deadline - time_ticked <= latest;
    }
}

/* No search can move a parked spinner's read past this move, so the spinners start again. */
bool open_timeout_move(void) {
    if (!self->is_due)
        return false;
    FOR_EACH_THREAD(thread) {
        if (thread != self && thread->is_due)
            record_rival_timeout(thread);
        if (thread->state == THREAD_SPINNING && !spin_watches(thread, idleness()))
            thread->state = THREAD_LIVE;
    }
    open_move();
    flag_move(MOVE_TOUCHES_ALL | MOVE_IS_BARRIER);
    FOR_EACH_THREAD(thread) {
        thread->is_due = false;
    }
    watch_gate(idleness());
    return true;
}
