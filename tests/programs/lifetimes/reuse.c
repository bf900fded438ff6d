/* Bugs that need malloc to give an address again. Each function has one unless `fixed`. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

void compared_locally(bool fixed) {
    char *buffer = malloc(20);
    uintptr_t old = (uintptr_t)buffer;
    free(buffer);
    buffer = calloc(3, 8);
    assert(!buffer[0] && (fixed || (uintptr_t)buffer != old));
    free(buffer);
}

static struct entry {
    const void *key;
    int size;
} cache[64];

static struct entry *entry_for(const void *key) {
    return &cache[(uintptr_t)key / 16 % 64];
}

static void *measure(int size, bool forgets) {
    void *object = malloc(4000);
    if (entry_for(object)->key != object)
        *entry_for(object) = (struct entry){object, size};
    assert(entry_for(object)->size == size);
    if (forgets)
        entry_for(object)->key = NULL;
    return object;
}

void keyed_by_address(bool fixed) {
    free(measure(1, fixed));
    free(measure(2, fixed));
}

static void *release(void *object) {
    free(object);
    return NULL;
}

void freed_by_another(bool fixed) {
    pthread_t thread;
    pthread_create(&thread, NULL, release, measure(1, fixed));
    pthread_join(thread, NULL);
    free(measure(2, fixed));
}

static int *_Atomic current;
static atomic_int version;

static void *replace(void *unused) {
    version++;
    free(atomic_exchange(&current, NULL));
    current = (int *)malloc(sizeof(int));
    return unused;
}

void compare_exchange(bool fixed) {
    pthread_t thread;
    int *seen = malloc(sizeof *seen);
    current = seen;
    pthread_create(&thread, NULL, replace, NULL);
    pthread_join(thread, NULL);
    assert((fixed && version) || !atomic_compare_exchange_strong(&current, &seen, NULL));
}

/* The second block would hide this, if it had the first one's address from the start. */
void used_after_reuse(bool fixed) {
    int *old = malloc(sizeof *old);
    free(old);
    int *fresh = malloc(sizeof *fresh);
    *(fixed ? fresh : old) = 1;
}

void churn(void) {
    for (int i = 0; i < 10; i++) {
        int *item = malloc(sizeof *item);
        *item = i;
        free(item);
    }
}

void *create(void) {
    return malloc(8);
}

void destroy(void *object) {
    free(object);
}

static _Thread_local char marker;
static void *owner;

static void *own_marker(void *unused) {
    (void)unused;
    return &marker;
}

static void *run_to_end(void *(*entry)(void *), void *argument) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, entry, argument);
    pthread_join(thread, &result);
    return result;
}

static void *claim(void *gives_back) {
    assert(owner != &marker);
    owner = gives_back ? NULL : &marker;
    return NULL;
}

void thread_local_as_owner(bool fixed) {
    run_to_end(claim, (void *)fixed);
    run_to_end(claim, (void *)fixed);
}

void thread_local_compared(bool fixed) {
    void *first = fixed ? &marker : run_to_end(own_marker, NULL);
    assert(run_to_end(own_marker, NULL) != first);
}

static void *claim_by_local(void *gives_back) {
    char here;
    assert(owner != &here);
    owner = gives_back ? NULL : &here;
    return NULL;
}

void local_as_owner(bool fixed) {
    run_to_end(claim_by_local, (void *)fixed);
    run_to_end(claim_by_local, (void *)fixed);
}
