/* pthread keys. They are numbered from 1 and never reused, so that a key which was not created
 * does not work by luck. */
#include "pthread/pthread.h"

#include <limits.h>

enum { MAX_KEYS = 4 * PTHREAD_KEYS_MAX };

static struct key {
    bool is_live;
    void (*destructor)(void *);
} keys[MAX_KEYS];
static word key_count, live_count;
static struct map values[MAX_THREADS];

static void **slot_of(pthread_key_t key) {
    return map_entry(&values[self->id], key, sizeof(void *));
}

static bool is_live(pthread_key_t key) {
    if (key >= MAX_KEYS)
        return false;
    use_hidden_state(&keys[key], ACCESS_READ);
    return keys[key].is_live;
}

int create_key(pthread_key_t *key, void (*destructor)(void *)) {
    point();
    touch_gate(gate_at(KEY_THREAD_KEYS), true);
    if (live_count == PTHREAD_KEYS_MAX)
        return EAGAIN;
    if (++key_count == MAX_KEYS)
        give_up("created more than the limit of 4,095 pthread keys");
    pthread_key_t created = key_count;
    live_count++;
    use_hidden_state(&keys[created], ACCESS_WRITE);
    keys[created] = (struct key){true, destructor};
    plain_access(key, sizeof *key, ACCESS_WRITE);
    *key = created;
    return 0;
}

int delete_key(pthread_key_t key) {
    if (key >= MAX_KEYS)
        return EINVAL;
    use_hidden_state(&keys[key], ACCESS_WRITE);
    if (!keys[key].is_live)
        return EINVAL;
    keys[key].is_live = false;
    live_count--;
    return 0;
}

void *value_of_key(pthread_key_t key) {
    return is_live(key) ? *slot_of(key) : NULL;
}

int set_key(pthread_key_t key, const void *value) {
    if (!is_live(key))
        return EINVAL;
    if (*slot_of(key) != value)
        note_progress();
    *slot_of(key) = (void *)value;
    return 0;
}

/* A destructor may set a key again, so there are several rounds. */
void run_key_destructors(void) {
    for (int round = 0; values[self->id].count && round < PTHREAD_DESTRUCTOR_ITERATIONS; round++) {
        for (pthread_key_t key = 1; key <= key_count; key++) {
            void **slot = map_find(&values[self->id], key), *value = slot ? *slot : NULL;
            if (!value)
                continue;
            *slot = NULL;
            if (keys[key].destructor) {
                leave_all_frames();
                if (is_live(key))
                    keys[key].destructor(value);
            }
        }
    }
}

WRAP(int, pthread_key_create, (pthread_key_t * key, void (*destructor)(void *)),
     create_key(key, destructor))
WRAP(int, pthread_key_delete, (pthread_key_t key), delete_key(key))
WRAP(void *, pthread_getspecific, (pthread_key_t key), value_of_key(key))
WRAP(int, pthread_setspecific, (pthread_key_t key, const void *value), set_key(key, value))
