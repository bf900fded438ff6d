/* Locks and wait queues, as both pthreads and Python's `threading` use them.
 * A caller that does not wait at a gate has made a scheduling point just before. */
#include "runtime.h"

static struct map gates;

struct gate *gate_at(word key) {
    struct gate *gate = map_entry(&gates, key, sizeof *gate);
    gate->key = key;
    return gate;
}

void set_gate(struct gate *gate, unsigned closed, struct thread *owner) {
    touch_gate(gate, true);
    gate->closed = closed;
    gate->owner = owner;
    journal_unblocked();
}

bool take_lock(word key, int64_t deadline) {
    struct gate *lock = gate_at(key);
    if (deadline == DO_NOT_WAIT) {
        touch_gate(lock, false);
        if (lock->closed)
            JOURNAL(EVENT_FIND_BUSY, key, 0);
    } else {
        await((struct want){lock, GATE_OPEN, true, deadline != NO_DEADLINE, deadline, WAIT_LOCK,
                            key});
    }
    watch_gate(lock);
    if (lock->closed)
        return false;
    set_gate(lock, GATE_ALL_BITS, self);
    acquire(lock->released);
    note_lock_taken(lock);
    JOURNAL(EVENT_LOCK, key, 0);
    return true;
}

void drop_lock(word key) {
    struct gate *lock = gate_at(key);
    JOURNAL(EVENT_UNLOCK, key, 0);
    note_lock_dropped(lock->owner, lock);
    release(&lock->released);
    set_gate(lock, 0, NULL);
}

/* Waiters only read the queue: a signal may wake any of them, so their order means nothing. */
void join_queue(word key) {
    self->queued_on = gate_at(key);
    self->queued_on->count++;
    touch_gate(self->queued_on, false);
    set_gate(gate_at(KEY_WAKE + self->id), GATE_ALL_BITS, NULL);
}

bool await_signal(word key, int64_t deadline, enum wait_kind kind) {
    struct gate *wake = gate_at(KEY_WAKE + self->id);
    if (!await(
            (struct want){wake, GATE_OPEN, false, deadline != NO_DEADLINE, deadline, kind, key})) {
        touch_gate(self->queued_on, false);
        self->queued_on->count--;
        self->queued_on = NULL;
        return false;
    }
    acquire(wake->released);
    note_news();
    JOURNAL(kind == WAIT_EVENT ? EVENT_PASS : EVENT_WAKE, key, 0);
    return true;
}

void wake_waiters(struct gate *queue, bool all, enum event event) {
    unsigned char waiters[MAX_THREADS];
    word count = 0;
    touch_gate(queue, true);
    watch_waiters(queue);
    FOR_EACH_THREAD(thread) {
        if (thread->queued_on == queue)
            waiters[count++] = thread->id;
    }
    if (!all && count) {
        waiters[0] = waiters[choose(count)];
        count = 1;
    }
    journal(event, queue->key, 0, waiters, count);
    for (word i = 0; i < count; i++) {
        struct gate *wake = gate_at(KEY_WAKE + waiters[i]);
        threads[waiters[i]]->queued_on = NULL;
        queue->count--;
        release(&wake->released);
        set_gate(wake, 0, NULL);
        note_progress();
    }
}
