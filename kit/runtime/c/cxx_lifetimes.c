/* When C++ objects begin and end: local statics, thread-locals, and virtual tables. */
#include "cxx.h"
#include "runtime.h"

/* The first byte of a local static's guard says that it is ready. The compiler tests that itself,
 * with an atomic load, and calls here only if it was not set. The guard is then a lock. Threads
 * that find it ready only read the gate, so their order is not searched. */
EXPORT int __kit_guard_acquire(const char *guard) {
    ENTER();
    struct gate *gate = gate_at((word)guard);
    await((struct want){.gate = gate, .needs = GATE_OPEN, .kind = WAIT_LOCK, .target = gate->key});
    acquire(gate->released);
    return !*guard && take_lock(gate->key, DO_NOT_WAIT);
}

/* The caller has set that byte, unless the initialiser threw. */
EXPORT void __kit_guard_release(const char *guard) {
    ENTER();
    point();
    drop_lock((word)guard);
}

static struct destructor {
    struct destructor *earlier;
    void (*destroy)(void *);
    void *object;
} *destructors[MAX_THREADS];

EXPORT int __wrap___cxa_thread_atexit(void (*destroy)(void *), void *object) {
    ENTER();
    struct destructor *added = allocate(sizeof *added);
    *added = (struct destructor){destructors[self->id], destroy, object};
    destructors[self->id] = added;
    note_progress();
    return 0;
}

void run_thread_local_destructors(void) {
    for (struct destructor *last; (last = destructors[self->id]);) {
        destructors[self->id] = last->earlier;
        last->destroy(last->object);
        finish_write();
    }
}

/* Each constructor and destructor stores its class's table, which matters only if it differs. */
EXPORT void __tsan_vptr_update(void **slot, void *table) {
    ENTER();
    plain_access(slot, sizeof *slot, *slot == table ? ACCESS_READ : ACCESS_WRITE);
}

EXPORT void __tsan_vptr_read(void **slot) {
    ENTER();
    plain_access(slot, sizeof *slot, ACCESS_READ);
}
