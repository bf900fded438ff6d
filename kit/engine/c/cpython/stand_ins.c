/* What the Python stand-ins call. A key names a lock, an event or the like, and a
 * timeout is in nanoseconds, or NO_DEADLINE or DO_NOT_WAIT. */
#include "cpython/cpython.h"

static int64_t to_deadline(int64_t timeout) {
    return timeout < 0 ? timeout : deadline_after(timeout);
}

EXPORT void kit_enter(void) {
    enter_from_python(0);
}

EXPORT word kit_c_depth(void) {
    return self->depth;
}

EXPORT bool kit_is_within_c(void) {
    return self->depth || !self->in_python;
}

EXPORT void kit_set_place(word place) {
    self->python_place = place;
}

/* Python called a C function, whether or not that ran any hook. */
EXPORT void kit_return_from_c(void) {
    self->in_python = false;
    enter_from_python(0);
}

EXPORT word kit_current_thread(void) {
    return self->id;
}

/* The program itself has got hold of a thread's id. A library that only keeps its books by them
 * cannot tell whether they are reused, which costs executions to try. */
EXPORT void kit_show_identities(void) {
    own_identity();
}

EXPORT word kit_moves_made(void) {
    return report->move_count;
}

EXPORT word kit_progress_made(void) {
    return self->progress_count;
}

EXPORT void kit_use_memory(word site, word address, word size, bool writes, bool is_touch) {
    self->site = PYTHON_SITE | site;
    observe(address, size, writes | ACCESS_QUIET, is_touch);
}

EXPORT void kit_loop_head(word state) {
    enter_from_python(0);
    reach_loop_head(state);
    park_if_spinning();
}

EXPORT void kit_fail(word site, const char *phrase) {
    enter_from_python(site);
    fail(FAULT_ASSERTION, phrase);
}

EXPORT void kit_give_up(const char *reason) {
    give_up(reason);
}

EXPORT void kit_refuse(const char *reason) {
    strncpy(report->reason, reason, sizeof report->reason - 1);
    end_execution(ENDING_REFUSED, 0);
}

/* Unlike need_feature, it also ends a fork server that is still loading the program. */
EXPORT void kit_need(word feature) {
    end_execution(ENDING_NEEDS_FEATURE, feature);
}

EXPORT void kit_need_library(void) {
    end_execution(ENDING_NEEDS_LIBRARY, 0);
}

EXPORT word kit_identity_of(word thread) {
    return threads[thread]->identity;
}

EXPORT word kit_thread_count(void) {
    return report->thread_count;
}

EXPORT bool kit_is_daemon(void) {
    return self->is_daemon;
}

EXPORT void kit_stop_others(void) {
    enter_from_python(0);
    kill_other_threads();
}

EXPORT word kit_spawn(void *(*entry)(void *), word name, const char *label, bool is_daemon) {
    struct thread *thread = spawn(entry, NULL, name, label, next_identity());
    thread->is_detached = true;
    thread->is_daemon = is_daemon;
    return thread->id;
}

EXPORT void kit_end_thread(void) {
    end_thread();
}

EXPORT bool kit_join(word thread, int64_t timeout) {
    enter_from_python(0);
    bool has_ended = join_thread(threads[thread], to_deadline(timeout));
    pass_gil();
    return has_ended;
}

EXPORT void kit_point(void) {
    enter_from_python(0);
    python_point(true);
}

/* Reads a gate without waiting. The caller has made a scheduling point. */
static struct gate *look_at(word key) {
    struct gate *gate = gate_at(key);
    touch_gate(gate, false);
    watch_gate(gate);
    return gate;
}

EXPORT bool kit_has_ended(word thread) {
    struct gate *end = look_at(KEY_END + thread);
    if (!end->closed)
        acquire(end->released);
    return threads[thread]->state == THREAD_ENDED;
}

EXPORT void kit_vary(void) {
    if (executing)
        flag_move(MOVE_VARIES);
}

EXPORT bool kit_has_c(void) {
    return plan->line_count;
}

EXPORT word kit_choose(word options) {
    if (options > 1)
        note_progress();
    return choose(options);
}

/* For what a loop may choose on each pass, and still be a spin. */
EXPORT word kit_choose_afresh(word options) {
    return choose(options);
}

EXPORT void kit_note_hashes(bool is_one_pair) {
    report->sightings |= SAW_HASHES | (is_one_pair ? 0 : SAW_MANY_HASHES);
}

EXPORT void kit_note_token(void) {
    report->sightings |= SAW_TOKEN;
}

EXPORT void kit_doubt(const char *reason) {
    doubt(reason);
}

/* A point that a schedule may stop at, and that the search has only if it is needed. */
EXPORT void kit_optional_point(bool is_needed) {
    enter_from_python(0);
    python_point(is_needed);
}

/* Option 0, unless the move has just begun and the search is to try each. */
EXPORT word kit_take_chance(word options, bool tries_each) {
    word chance = by_chance(tries_each ? try_each(options) : 0, options);
    if (chance)
        note_progress();
    return chance;
}

/* Cells and latches are explained in stdlib/primitives.py. The watch on `key` never fires: it only
 * lets a report name what a spinning thread looks at. */
EXPORT void kit_begin_step(word key) {
    kit_point();
    watch_memory(key, 1);
}

EXPORT void kit_use_cell(word address, bool writes) {
    kit_vary();
    observe_in_order(address, 1, writes);
    if (writes)
        note_change(address, 1);
    else
        watch_memory(address, 1);
}

/* A latch's count says that it is not new. */
static struct gate *latch_at(word key) {
    struct gate *latch = gate_at(key);
    if (!latch->count++)
        latch->closed = GATE_ALL_BITS;
    return latch;
}

EXPORT bool kit_is_latch_open(word key) {
    struct gate *latch = look_at(latch_at(key)->key);
    acquire(latch->released);
    return !latch->closed;
}

EXPORT void kit_open_latch(word key) {
    struct gate *latch = latch_at(key);
    release(&latch->released);
    note_progress();
    set_gate(latch, 0, NULL);
}

EXPORT bool kit_await_latch(word key, int64_t timeout, word target) {
    enter_from_python(0);
    await((struct want){latch_at(key), GATE_OPEN, false, timeout != NO_DEADLINE,
                        to_deadline(timeout), WAIT_EVENT, target});
    watch_memory(target, 1);
    bool is_open = kit_is_latch_open(key);
    pass_gil();
    return is_open;
}

EXPORT void kit_create_plain_lock(word key) {
    gate_at(key)->is_plain_lock = true;
}

EXPORT bool kit_take_lock(word key, int64_t timeout) {
    enter_from_python(0);
    if (timeout == NO_DEADLINE && elide_taking(key))
        return true;
    if (timeout == DO_NOT_WAIT) {
        python_point(true);
        return take_lock(key, timeout);
    }
    bool is_taken = take_lock(key, to_deadline(timeout));
    pass_gil();
    return is_taken;
}

EXPORT bool kit_is_locked(word key) {
    return look_at(key)->closed;
}

/* The caller has made a scheduling point. */
EXPORT bool kit_drop_lock(word key) {
    struct gate *lock = gate_at(key);
    touch_gate(lock, false);
    if (!lock->closed)
        return false;
    has_slow_lock |= lock->owner != self;
    if (lock->owner != self) /* so it does not order all that its holders do */
        refuse_reductions();
    drop_lock(key);
    return true;
}

EXPORT bool kit_release_lock(word key) {
    if (elide_release(key))
        return true;
    kit_point();
    if (!kit_drop_lock(key))
        return false;
    park_if_spinning();
    return true;
}

EXPORT void kit_join_queue(word key) {
    JOURNAL(EVENT_WAIT, key, 0);
    join_queue(key);
}

/* A waiter that has timed out can still be signalled, until it has its lock back. */
EXPORT bool kit_await_signal(word key, int64_t timeout) {
    bool is_woken = await_signal(key, to_deadline(timeout), WAIT_CONDITION);
    if (!is_woken)
        (self->queued_on = gate_at(key))->count++;
    park_if_spinning();
    pass_gil();
    return is_woken;
}

EXPORT void kit_leave_queue(word key) {
    touch_gate(gate_at(key), false);
    if (self->queued_on)
        self->queued_on->count--;
    else
        note_news();
    self->queued_on = NULL;
}

/* The caller has made a scheduling point. Returns whether anyone is still waiting. */
EXPORT bool kit_signal(word key, bool all) {
    wake_waiters(gate_at(key), all, EVENT_SIGNAL);
    return gate_at(key)->count;
}

/* An event's gate is open while it is set. A semaphore's is open while its count is above zero. */
EXPORT void kit_create_counter(word key, word count) {
    *gate_at(key) = (struct gate){key, count ? 0 : GATE_ALL_BITS, .count = count};
}

EXPORT bool kit_is_set(word key) {
    struct gate *event = look_at(key);
    acquire(event->released);
    return !event->closed;
}

EXPORT void kit_set_event(word key, bool is_set) {
    kit_point();
    struct gate *event = gate_at(key);
    if (is_set == (bool)event->closed)
        note_progress();
    release(&event->released);
    set_gate(event, is_set ? 0 : GATE_ALL_BITS, NULL);
    watch_gate(event);
    if (is_set)
        wake_waiters(event, true, EVENT_SET);
    else
        JOURNAL(EVENT_CLEAR, key, 0);
}

/* A thread that is already waiting gets through even if the event is cleared again at once. */
EXPORT bool kit_await_event(word key, int64_t timeout) {
    kit_point();
    if (kit_is_set(key)) {
        JOURNAL(EVENT_PASS, key, 0);
        return true;
    }
    join_queue(key);
    bool is_woken = await_signal(key, to_deadline(timeout), WAIT_EVENT);
    pass_gil();
    return is_woken;
}

EXPORT bool kit_take_permit(word key, int64_t timeout) {
    enter_from_python(0);
    struct gate *permits = gate_at(key);
    if (timeout == DO_NOT_WAIT)
        python_point(true);
    else
        await((struct want){permits, GATE_OPEN, true, timeout != NO_DEADLINE, to_deadline(timeout),
                            WAIT_EVENT, key});
    bool is_taken = look_at(key)->count;
    if (is_taken) {
        set_gate(permits, --permits->count ? 0 : GATE_ALL_BITS, NULL);
        acquire(permits->released);
        note_progress();
        JOURNAL(EVENT_PASS, key, 0);
    } else if (timeout == DO_NOT_WAIT) {
        JOURNAL(EVENT_FIND_BUSY, key, 0);
    }
    pass_gil();
    return is_taken;
}

EXPORT bool kit_give_permits(word key, word count, word limit) {
    kit_point();
    struct gate *permits = gate_at(key);
    touch_gate(permits, true);
    if (permits->count + count > limit)
        return false;
    permits->count += count;
    release(&permits->released);
    note_progress();
    JOURNAL(EVENT_SET, key, 0);
    set_gate(permits, 0, NULL);
    return true;
}

EXPORT void kit_sleep(int64_t nanoseconds) {
    enter_from_python(0);
    sleep_for(nanoseconds);
    pass_gil();
}

/* Python's loops are given no leap of the clock, so one that reads it is no spin. */
EXPORT int64_t kit_read_clock(int clock) {
    enter_from_python(0);
    int64_t now = read_clock(clock);
    note_news();
    pass_gil();
    return now;
}

EXPORT void kit_note_comparison(word site, double left, double right) {
    note_comparison(PYTHON_SITE | site, left, right);
}

EXPORT void kit_keep_deadline(void) {
    has_shared_deadline = true;
}

EXPORT int64_t kit_read_clock_for_timeout(void) {
    enter_from_python(0);
    int64_t now = read_clock_for_timeout();
    pass_gil();
    return now;
}

/* Called without the GIL. */
EXPORT void kit_exit(int status, bool runs_destructors, bool kills_threads, bool keeps_gil) {
    if (keeps_gil)
        keep_gil_for_good();
    if (kills_threads)
        kill_other_threads();
    exit_program(status, runs_destructors);
}
