/* With no scheduler, this makes each call into a hardware stand-in happen all at once.
 * The stand-in is built with -finstrument-functions, so each of its functions calls both hooks. */
#include <pthread.h>

#define HOOK __attribute__((visibility("hidden")))

static pthread_mutex_t device = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth; /* a recursive mutex could not be unlocked after a fork */

static void enter(void) {
    if (depth++ == 0)
        pthread_mutex_lock(&device);
}

static void leave(void) {
    if (--depth == 0)
        pthread_mutex_unlock(&device);
}

HOOK void __cyg_profile_func_enter(void *function, void *caller) {
    enter();
}

HOOK void __cyg_profile_func_exit(void *function, void *caller) {
    leave();
}

/* Registered before the snippet's own handlers, so that a fork takes this lock after theirs. */
__attribute__((constructor(101))) static void never_fork_during_a_call(void) {
    pthread_atfork(enter, leave, leave);
}
