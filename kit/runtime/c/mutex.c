/* pthread mutexes and condition variables. */
#include "runtime.h"

/* The kind stays where glibc's static initialisers put it. Destroying leaves a mark in the object
 * itself, so that a new one at the same address starts clean. */
enum { KIND_BITS = 3, DESTROYED = -1 };
#define MUTEX_KIND(mutex) ((mutex)->__data.__kind)
#define MUTEX_LOOKS_LOCKED(mutex) ((mutex)->__data.__lock)
#define CONDITION_MARK(condition) (*(int *)(condition))

static bool is_kind(const pthread_mutex_t *mutex, int kind) {
    return (MUTEX_KIND(mutex) & KIND_BITS) == kind;
}

static struct gate *usable(const void *object, const int *mark) {
    struct gate *gate = gate_at((word)object);
    touch_gate(gate, false);
    check_object(object);
    if (*(const volatile int *)mark == DESTROYED)
        fail(FAULT_MISUSE, (word)object, "uses {}, which has been destroyed");
    if (*mark == (int)(POISON * 0x01010101u))
        fail(FAULT_MISUSE, (word)object, "uses {}, which was never initialised");
    /* So that overwriting it while it is in use is a race. */
    observe((word)mark, sizeof *mark, ACCESS_READ | ACCESS_ATOMIC, true);
    return gate;
}

static struct gate *usable_mutex(pthread_mutex_t *mutex) {
    return usable(mutex, &MUTEX_KIND(mutex));
}

static struct gate *usable_condition(pthread_cond_t *condition) {
    return usable(condition, &CONDITION_MARK(condition));
}

/* Making a mutex anew is the usual repair for one that a fork has copied while it was locked. */
static void reset_in_child(struct gate *gate) {
    gate->count = 0;
    drop_lock(gate->key);
}

static void renew(void *object, size_t size, const char *misuse) {
    point();
    check_object(object);
    struct gate *gate = gate_at((word)object);
    touch_gate(gate, true);
    if (in_forked_child && gate->owner)
        reset_in_child(gate);
    if (gate->owner || gate->count)
        fail(FAULT_MISUSE, (word)object, misuse);
    memset(object, 0, size);
    note_progress();
}

EXPORT int __wrap_pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *options) {
    ENTER();
    renew(mutex, sizeof *mutex, "initialises {} while it is locked");
    if (options)
        pthread_mutexattr_gettype(options, &MUTEX_KIND(mutex));
    return 0;
}

EXPORT int __wrap_pthread_mutex_destroy(pthread_mutex_t *mutex) {
    ENTER();
    point();
    struct gate *gate = usable_mutex(mutex);
    touch_gate(gate, true);
    if (gate->owner)
        fail(FAULT_MISUSE, (word)mutex, "destroys {} while it is locked");
    MUTEX_KIND(mutex) = DESTROYED;
    note_progress();
    return 0;
}

static int lock(pthread_mutex_t *mutex, int64_t deadline) {
    /* Only this thread can make itself the owner, so asking needs no scheduling point. */
    struct gate *gate = gate_at((word)mutex);
    if (in_forked_child && gate->owner && !MUTEX_LOOKS_LOCKED(mutex))
        reset_in_child(gate);
    if (gate->owner == self && is_kind(mutex, PTHREAD_MUTEX_RECURSIVE)) {
        gate->count++;
        JOURNAL(EVENT_LOCK, mutex, gate->count);
        note_lock_taken(gate);
        return 0;
    }
    if (gate->owner == self && is_kind(mutex, PTHREAD_MUTEX_ERRORCHECK) && deadline != DO_NOT_WAIT)
        return EDEADLK;
    word start, size;
    if (deadline == DO_NOT_WAIT)
        point();
    else if (block_bounds((word)mutex, &start, &size))
        check_block((word)mutex, 1, ACCESS_QUIET, begin_access()); /* it may never get in to look */
    bool is_taken = take_lock((word)mutex, deadline);
    usable_mutex(mutex);
    if (is_taken && MUTEX_LOOKS_LOCKED(mutex))
        fail(FAULT_MISUSE, (word)mutex,
             "uses {}, which is uninitialised or a copy of a locked mutex");
    MUTEX_LOOKS_LOCKED(mutex) |= is_taken;
    return is_taken ? 0 : deadline == DO_NOT_WAIT ? EBUSY : ETIMEDOUT;
}

static bool is_valid(const struct timespec *time) {
    return time->tv_nsec >= 0 && time->tv_nsec < 1000000000;
}

EXPORT int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex) {
    ENTER();
    return lock(mutex, NO_DEADLINE);
}

EXPORT int __wrap_pthread_mutex_trylock(pthread_mutex_t *mutex) {
    ENTER();
    return lock(mutex, DO_NOT_WAIT);
}

EXPORT int __wrap_pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *time) {
    ENTER();
    plain_access(time, sizeof *time, ACCESS_READ);
    if (!is_valid(time))
        return lock(mutex, DO_NOT_WAIT) ? EINVAL : 0;
    return lock(mutex, deadline_at(time));
}

/* Only the checking kinds answer with an error. For the plain kind it is undefined behaviour. */
static bool is_held(pthread_mutex_t *mutex, const char *misuse) {
    if (usable_mutex(mutex)->owner == self)
        return true;
    if (!is_kind(mutex, PTHREAD_MUTEX_RECURSIVE) && !is_kind(mutex, PTHREAD_MUTEX_ERRORCHECK))
        fail(FAULT_MISUSE, (word)mutex, misuse);
    return false;
}

static void unlock(pthread_mutex_t *mutex) {
    struct gate *gate = gate_at((word)mutex);
    if (gate->count) {
        JOURNAL(EVENT_UNLOCK, mutex, gate->count);
        gate->count--;
        note_lock_dropped(self, gate);
    } else {
        MUTEX_LOOKS_LOCKED(mutex) = 0;
        drop_lock((word)mutex);
    }
}

EXPORT int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex) {
    ENTER();
    point();
    if (!is_held(mutex, "unlocks {}, which it does not hold"))
        return EPERM;
    unlock(mutex);
    park_if_spinning();
    return 0;
}

EXPORT int __wrap_pthread_cond_init(pthread_cond_t *condition) {
    ENTER();
    renew(condition, sizeof *condition, "initialises {} while a thread waits on it");
    return 0;
}

EXPORT int __wrap_pthread_cond_destroy(pthread_cond_t *condition) {
    ENTER();
    point();
    struct gate *gate = usable_condition(condition);
    touch_gate(gate, true);
    if (gate->count)
        fail(FAULT_MISUSE, (word)condition, "destroys {} while a thread waits on it");
    CONDITION_MARK(condition) = DESTROYED;
    note_progress();
    return 0;
}

/* Deciding on the way in covers a later spurious wake-up too, as the thread may be slow to relock.
 * The run in which it does not happen is always explored, so it never rescues a deadlock. */
static bool wakes_spuriously(void) {
    report->sightings |= SAW_CONDITION_WAIT;
    if (!plan->allows_spurious_wake)
        return false;
    struct gate *used = gate_at(KEY_SPURIOUS_WAKE);
    touch_gate(used, false);
    if (used->closed || !choose(2))
        return false;
    set_gate(used, GATE_ALL_BITS, NULL);
    report->sightings |= SAW_SPURIOUS_WAKE;
    note_progress();
    return true;
}

static int wait_on(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline) {
    point();
    usable_condition(condition);
    if (!is_held(mutex, "waits on a condition without holding {}"))
        return EPERM;
    bool is_woken = wakes_spuriously();
    JOURNAL(EVENT_WAIT, condition, 0);
    unlock(mutex);
    if (is_woken) {
        JOURNAL(EVENT_WAKE, condition, 1);
    } else {
        join_queue((word)condition);
        is_woken = await_signal((word)condition, deadline, WAIT_CONDITION);
        park_if_spinning();
    }
    lock(mutex, NO_DEADLINE);
    return is_woken ? 0 : ETIMEDOUT;
}

EXPORT int __wrap_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    ENTER();
    return wait_on(condition, mutex, NO_DEADLINE);
}

EXPORT int __wrap_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                         const struct timespec *time) {
    ENTER();
    plain_access(time, sizeof *time, ACCESS_READ);
    return is_valid(time) ? wait_on(condition, mutex, deadline_at(time)) : EINVAL;
}

EXPORT int __wrap_pthread_cond_signal(pthread_cond_t *condition) {
    ENTER();
    point();
    wake_waiters(usable_condition(condition), false, EVENT_SIGNAL);
    return 0;
}

EXPORT int __wrap_pthread_cond_broadcast(pthread_cond_t *condition) {
    ENTER();
    point();
    wake_waiters(usable_condition(condition), true, EVENT_SIGNAL);
    return 0;
}
