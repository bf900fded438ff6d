/* pthread spin locks. Under a fair scheduler, spinning for one is the same as waiting for it. */
#include "pthread/pthread.h"

enum { INITIALISED = 1 };

static struct gate *usable_lock(pthread_spinlock_t *lock) {
    struct gate *gate = usable((int *)lock, (int *)lock);
    if (*lock != INITIALISED) /* on x86, one that is all zeros is locked */
        breach(ACTION_USE, lock, FLAW_UNINITIALISED);
    return gate;
}

EXPORT int __wrap_pthread_spin_init(pthread_spinlock_t *lock) {
    ENTER();
    renew((int *)lock, (int *)lock, FLAW_LOCKED);
    *lock = INITIALISED;
    return 0;
}

SUCCEEDS(pthread_spin_destroy, (pthread_spinlock_t * lock),
         destroy((int *)lock, (int *)lock, FLAW_LOCKED))

EXPORT int __wrap_pthread_spin_lock(pthread_spinlock_t *lock) {
    ENTER();
    check_before_waiting((int *)lock);
    take_lock((word)lock, NO_DEADLINE);
    usable_lock(lock);
    return 0;
}

EXPORT int __wrap_pthread_spin_trylock(pthread_spinlock_t *lock) {
    ENTER();
    point();
    usable_lock(lock);
    return take_lock((word)lock, DO_NOT_WAIT) ? 0 : EBUSY;
}

EXPORT int __wrap_pthread_spin_unlock(pthread_spinlock_t *lock) {
    ENTER();
    point();
    if (usable_lock(lock)->owner != self)
        breach(ACTION_UNLOCK, lock, FLAW_NOT_HELD);
    drop_lock((word)lock);
    self->sync_count--; /* on x86 this is a plain store */
    park_if_spinning();
    return 0;
}
