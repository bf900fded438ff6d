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
}

/* `in_use` is its flaw if it is in use, or 0. Making a lock anew is no misuse in a forked child,
 * where that is the usual repair for one that was copied while it was locked. */
void renew(void *object, int *mark, enum flaw in_use) {
    point();
    check_object(object);
    struct gate *gate = gate_at((word)object);
    touch_gate(gate, true);
    if (in_forked_child) {
        gate->count = 0;
        if (gate->owner)
            drop_lock(gate->key);
    }
    if (in_use && (gate->owner || gate->count))
        breach(ACTION_INITIALISE, object, in_use);
    *mark = 0;
    set_gate(gate, 0, NULL);
    note_progress();
}

void destroy(void *object, int *mark, enum flaw in_use) {
    point();
    struct gate *gate = usable(object, mark);
    touch_gate(gate, true);
    if (in_use && (gate->owner || gate->count))
        breach(ACTION_DESTROY, object, in_use);
    *mark = DESTROYED;
    note_progress();
}

int failure_to_take(int64_t deadline) {
    return deadline == DO_NOT_WAIT ? EBUSY : ETIMEDOUT;
}
