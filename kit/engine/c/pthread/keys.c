/* pthread keys. As in glibc, a new one gets the lowest number that is free, from 0. */
#include "pthread/pthread.h"

#include <limits.h>

enum { MAX_KEYS = PTHREAD_KEYS_MAX };

static struct key {
    bool is_live;
    word serial; /* so that a value does not outlive its key */
    void (*destructor)(void *);
} keys[MAX_KEYS];
static word key_count, last_serial;
static struct map values[MAX_THREADS];

static void **slot_of(pthread_key_t key) {
    return map_entry(&values[self->id], keys[key].serial, sizeof(void *));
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
    pthread_key_t created = 0;
    for (; created < MAX_KEYS && keys[created].is_live; created++)
        use_made_up_byte((word)&keys[created], ACCESS_READ, true);
    if (created == MAX_KEYS)
        return EAGAIN;
    key_count += created == key_count;
    keys[created] = (struct key){true, ++last_serial, destructor};
    use_made_up_byte((word)&keys[created], ACCESS_WRITE, true);
    begin_access(); /* schedules count this point */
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
        for (pthread_key_t key = 0; key < key_count; key++) {
            void **slot = map_find(&values[self->id], keys[key].serial),
                 *value = slot ? *slot : NULL;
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
