/* The locks inside the C library, and the state that it keeps with no lock. */
#include "libc/libc.h"

#include <getopt.h>

word forker;

/* glibc gives a child new locks for malloc, streams and the loader, but not for the rest. Holding
 * one shows only in a child that needs it, so until then a call is a single step. */
void pass_libc_lock(word key) {
    word *takers = &report->lock_takers[key - KEY_TIME_ZONE];
    word *forkers = &report->lock_forkers[key - KEY_TIME_ZONE];
    if (report->thread_count == 1)
        return;
    *takers |= (word)!in_forked_child << self->id % 64;
    *forkers |= (word)in_forked_child << forker % 64;
    if (*takers && *forkers && __builtin_popcountl(*takers | *forkers) > 1 &&
        plan->steering != STEER_SEGMENTS)
        need_feature(FEATURE_LIBC_LOCKS);
    if (self->device_depth || !by_chance(!!(plan->features & FEATURE_LIBC_LOCKS), 2))
        return;
    take_lock(key, NO_DEADLINE);
    point();
    drop_lock(key);
}

/* Two threads that use it with nothing to order them have a data race. */
bool use_unlocked_state(word key) {
    finish_write();
    bool is_touch = begin_access();
    if (is_touch)
        touch_memory(key, 1, true);
    check_races(key, 1, ACCESS_WRITE, JOURNAL(EVENT_WRITE, key, 1));
    note_change(key, 1);
    return is_touch;
}

#define PARSER(name, parameters, arguments)                                                        \
    EXPORT int __wrap_##name parameters {                                                          \
        ENTER();                                                                                   \
        bool is_touch = use_unlocked_state(KEY_GETOPT);                                            \
        int option = name arguments;                                                               \
        WROTE(&optind, sizeof optind);                                                             \
        WROTE(&optarg, sizeof optarg);                                                             \
        return option;                                                                             \
    }

PARSER(getopt, (int count, char **words, const char *letters), (count, words, letters))
PARSER(getopt_long,
       (int count, char **words, const char *letters, const struct option *names, int *index),
       (count, words, letters, names, index))
