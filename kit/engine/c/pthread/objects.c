/* The life of a mutex, a condition or the like: initialised, used, destroyed.
 *
 * Destroying leaves a mark in the object itself, so that a new one at the same address starts
 * clean, and one that is all zeros needs no initialising. Little else of it is touched, since a
 * file that was preprocessed for another machine may declare it smaller than it is here. */
#include "pthread/pthread.h"

struct gate *usable(const void *object, const int *mark) {
    struct gate *gate = gate_at((word)object);
    touch_gate(gate, false);
    check_object(object);
    if (*(const volatile int *)mark == DESTROYED)
        breach(ACTION_USE, object, FLAW_DESTROYED);
    if (*mark == (int)(POISON * 0x01010101u))
        breach(ACTION_USE, object, FLAW_UNINITIALISED);
    /* So that overwriting it while it is in use is a race. */
    observe((word)mark, sizeof *mark, ACCESS_READ | ACCESS_ATOMIC, true);
    return gate;
}

/* A thread may never get past the gate to see that the object has been freed. */
void check_before_waiting(const void *object) {
    word start, size;
    if (block_bounds((word)object, &start, &size))
        check_block((word)object, 1, ACCESS_QUIET, begin_access());
    else if (stack_owner((word)object) && stack_owner((word)object) != self)
        check_memory((word)object, 1, ACCESS_QUIET, begin_departure());
}

/* For any but a spin lock. No machine's is smaller, and `malloc(sizeof pointer)` is. */
void check_room(const void *object) {
    if (in_heap((word)object))
        check_block((word)object, 2 * sizeof(word), ACCESS_WRITE, false);
}

/* In a forked child, whatever the parent's threads were doing with it. */
void start_afresh(struct gate *gate) {
    gate->count = 0;
    if (gate->owner)
        drop_lock(gate->key);
    set_gate(gate, 0, NULL);
    FOR_EACH_THREAD(thread) {
        if (thread->is_lost && thread->want.target == gate->key)
            thread->want = (struct want){0};
    }
}

/* A thread that a fork left out is still waiting, as far as the object can tell. */
bool has_lost_waiter(const void *object, unsigned needs) {
    FOR_EACH_THREAD(thread) {
        const struct want *want = &thread->want;
        if (in_forked_child && thread->is_lost && want->target == (word)object &&
            want->needs == needs)
            return true;
    }
    return false;
}

/* This is a plain write, so something else has to order it with each use of the object. */
static void set_mark(const void *object, int *mark, int value, enum action action) {
    *mark = value;
    check_races((word)mark, sizeof *mark, ACCESS_WRITE, JOURNAL(EVENT_MARK, object, action));
}

/* `in_use` is its flaw if it is in use, or 0. Making a lock anew is no misuse in a forked child,
 * where that is the usual repair for one that was copied while it was locked. */
void renew(void *object, int *mark, enum flaw in_use) {
    point();
    check_object(object);
    replace_remains((word)object, 1);
    struct gate *gate = gate_at((word)object);
    touch_gate(gate, true);
    if (in_forked_child)
        start_afresh(gate);
    if (in_use && (gate->owner || gate->count))
        breach(ACTION_INITIALISE, object, in_use);
    set_mark(object, mark, 0, ACTION_INITIALISE);
    set_gate(gate, 0, NULL);
    note_progress();
}

void destroy(void *object, int *mark, enum flaw in_use) {
    point();
    struct gate *gate = usable(object, mark);
    touch_gate(gate, true);
    if (in_use && (gate->owner || gate->count))
        breach(ACTION_DESTROY, object, in_use);
    set_mark(object, mark, DESTROYED, ACTION_DESTROY);
    note_progress();
}

int failure_to_take(int64_t deadline) {
    return deadline == DO_NOT_WAIT ? EBUSY : ETIMEDOUT;
}

/* glibc knows an owner by the kernel's id for its thread, and a child's thread has a new one. */
void note_disowned(const void *lock) {
    remark(EVENT_FIND_BUSY, lock, "held by the parent's thread, so the unlock fails");
}
