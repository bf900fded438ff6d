/* What fingerprint.c needs to know of the atomics: the stores that a thread could still read. */
#include "atomics/atomics.h"

static bool is_known_to_all(const struct store *store) {
    FOR_EACH_THREAD(thread) {
        if (thread->state != THREAD_ENDED && !is_known(store, thread))
            return false;
    }
    return true;
}

static const struct store *visible_before(const struct store *store) {
    return plan->most_stale && !is_known_to_all(store) ? store->older : NULL;
}

#define FOR_EACH_VISIBLE_STORE(store, name)                                                        \
    for (const struct variable *each = variables; each; each = each->next)                         \
        for (word name = mix(each->address, each->size), once = !is_freed(each->address); once;    \
             once = 0)                                                                             \
            for (const struct store *store = each->newest; store;                                  \
                 store = visible_before(store), name++)

void name_clocks_of_atomics(void) {
    name_clocks_of_fences();
    FOR_EACH_VISIBLE_STORE(store, name) {
        name_clock(name, store->published.time, store->published.count);
    }
}

/* The first deed of each thread to see the store is enough, and the list has those last. */
static word digest_of_sightings(const struct store *store) {
    struct moment firsts[MAX_THREADS];
    for (word id = 0; id < report->thread_count; id++)
        firsts[id] = (struct moment){id, UINT32_MAX};
    for (const struct deed *read = store->reads; read; read = read->earlier_read)
        firsts[read->thread].time = read->time;
    firsts[store->maker->thread].time = store->maker->time;
    return digest_of_knowers(firsts, report->thread_count);
}

word digest_of_stores(void) {
    word digest = (plan->most_stale && has_weak_order) + 2 * has_mixed_sizes;
    FOR_EACH_VISIBLE_STORE(store, name) {
        if (!visible_before(store))
            continue;
        word older = 0;
        for (word i = 0; i < each->size; i++)
            older = mix(older, store->older->value[i]);
        digest += mix(mix(mix(name, older), store->is_update), digest_of_sightings(store));
    }
    return digest;
}
