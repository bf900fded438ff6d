/* The pthread calls that start, join and detach threads. */
#include "pthread/pthread.h"

/* A thread can be joined or detached once. */
static struct gate *claim(const struct thread *thread, const char *misuse) {
    struct gate *claimed = gate_at(KEY_CLAIM + thread->id);
    touch_gate(claimed, true);
    if (claimed->closed)
        fail(FAULT_MISUSE, misuse);
    claimed->closed = GATE_ALL_BITS;
    return claimed;
}

/* Every std::thread starts in the same function, so it is named by the line that starts it.
 * With THREAD_NAMES added, a site leads to that name. The build takes it from debug_info.py. */
static word thread_name(word entry) {
    word place = line_at(entry - library.base)->place;
    return (place ? place : line_at(THREAD_NAMES + users_site())->place) >> PLACE_LINE_BITS;
}

void create_pthread(pthread_t *handle, void *(*entry)(void *), void *argument) {
    point();
    /* As in glibc, the handle is there before the thread runs. */
    observe((word)handle, sizeof *handle, ACCESS_WRITE, true);
    pthread_t identity = *handle = next_identity();
    finish_write();
    spawn(entry, argument, thread_name((word)entry), NULL, identity);
}

int join_pthread(pthread_t handle, void **result, int64_t deadline) {
    struct thread *thread = thread_with(handle);
    if (thread == self)
        return deadline == DO_NOT_WAIT ? EBUSY : EDEADLK;
    if (deadline == BAD_DEADLINE)
        return join_pthread(handle, result, DO_NOT_WAIT) ? EINVAL : 0;
    struct gate *claimed = claim(thread, "joins a thread that is already joined or detached");
    if (!join_thread(thread, deadline)) {
        set_gate(claimed, 0, NULL);
        return failure_to_take(deadline);
    }
    note_progress();
    note_joined(thread);
    *result = thread->result;
    return 0;
}

void detach_pthread(pthread_t handle) {
    struct thread *thread = thread_with(handle);
    claim(thread, "detaches a thread that is already joined or detached");
    thread->is_detached = true;
    note_progress();
}

/* 0 if none was set, where pthread_attr_getstacksize would give this machine's default. */
static size_t asked_stack_size(const pthread_attr_t *attributes) {
    void *unused;
    size_t bytes;
    pthread_attr_getstack(attributes, &unused, &bytes);
    return bytes;
}

EXPORT int __wrap_pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                                 void *(*entry)(void *), void *argument) {
    ENTER();
    int state = PTHREAD_CREATE_JOINABLE;
    if (attributes) {
        plain_access(attributes, sizeof *attributes, ACCESS_READ);
        pthread_attr_getdetachstate(attributes, &state);
    }
    create_pthread(handle, entry, argument);
    if (attributes && asked_stack_size(attributes))
        set_stack_size(threads[report->thread_count - 1], asked_stack_size(attributes));
    if (state == PTHREAD_CREATE_DETACHED)
        detach_pthread(*handle);
    return 0;
}

static int join(pthread_t handle, void **into, int64_t deadline) {
    void *result;
    int error = join_pthread(handle, &result, deadline);
    if (into && !error) {
        plain_access(into, sizeof *into, ACCESS_WRITE);
        *into = result;
    }
    return error;
}

WRAP(int, pthread_join, (pthread_t handle, void **result), join(handle, result, NO_DEADLINE))
WRAP(int, pthread_tryjoin_np, (pthread_t handle, void **result), join(handle, result, DO_NOT_WAIT))
WRAP(int, pthread_timedjoin_np, (pthread_t handle, void **result, const struct timespec *time),
     join(handle, result, time ? read_deadline(CLOCK_REALTIME, time) : NO_DEADLINE))
WRAP(int, pthread_clockjoin_np,
     (pthread_t handle, void **result, clockid_t clock, const struct timespec *time),
     can_wait_by(clock) ? join(handle, result, time ? read_deadline(clock, time) : NO_DEADLINE)
                        : EINVAL)

SUCCEEDS(pthread_detach, (pthread_t handle), detach_pthread(handle))

CONSTANT(pthread_self, own_identity())

EXPORT int __wrap_pthread_equal(pthread_t one, pthread_t other) {
    need_feature(FEATURE_IDENTITIES);
    return one == other;
}
ALIAS(thrd_equal, pthread_equal)
