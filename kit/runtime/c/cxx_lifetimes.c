/* When C++ objects begin and end: thread-locals and virtual tables. */
#include "cxx.h"
#include "runtime.h"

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
