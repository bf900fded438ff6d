/* Tells the journal of stale accesses, and of what each thread could see. */
#include "atomics/atomics.h"

enum { MOST_STORES = 24, MOST_VARIABLES = 32, MOST_DEEDS = 400 };

static struct store_row row_of(const struct store *store, word size) {
    struct store_row row = {.write = store->journal_offset};
    memcpy(&row.low, store->value, size < 2 * sizeof(word) ? size : 2 * sizeof(word));
    return row;
}

void journal_missed(const struct attempt *attempt, struct store *source) {
    static bool is_beyond_x86;
    if (!plan->keeps_journal)
        return;
    is_beyond_x86 = is_beyond_x86 || !is_allowed(attempt, source, MEMORY_TSO);
    const struct variable *variable = attempt->variable;
    struct store_row rows[] = {row_of(source, variable->size),
                               row_of(variable->newest, variable->size)};
    journal(EVENT_MISS, variable->address, !is_beyond_x86, rows, sizeof rows);
}

static const struct store *oldest_visible(struct variable *variable, struct thread *thread) {
    struct attempt load = {thread, variable, OPERATION_LOAD, __ATOMIC_RELAXED, 0, NULL};
    struct store *store = variable->newest;
    while (!is_known(store, thread) && is_allowed(&load, store->older, plan->memory))
        store = store->older;
    return store;
}

static void journal_history(struct variable *variable) {
    struct store_row rows[MOST_STORES];
    word count = 0, hash = 0;
    for (const struct store *store = variable->newest; store && count < MOST_STORES;
         store = store->maker ? store->older : NULL)
        rows[count++] = row_of(store, variable->size);
    FOR_EACH_THREAD(thread) {
        if (thread->state == THREAD_ENDED || thread->id >= 64)
            continue;
        word missed = variable->newest->rank - oldest_visible(variable, thread)->rank;
        rows[missed < count ? missed : count - 1].oldest_for |= (word)1 << thread->id;
    }
    for (word i = 0; i < count; i++)
        hash = mix(mix(hash, rows[i].write), rows[i].oldest_for);
    if (hash != variable->shown)
        journal(EVENT_HISTORY, variable->address, variable->size, rows, count * sizeof *rows);
    variable->shown = hash;
}

/* Of the variables that were first used most lately. A run too long to draw gets an empty one. */
void journal_histories(void) {
    if (!plan->keeps_journal || !plan->most_stale || !(report->sightings & SAW_WEAK_ORDER))
        return;
    word count = 0;
    for (struct variable *each = variables; each; each = each->next) {
        if (last_deed && last_deed->index < MOST_DEEDS && count++ < MOST_VARIABLES) {
            journal_history(each);
        } else if (each->shown) {
            JOURNAL(EVENT_HISTORY, each->address, each->size);
            each->shown = 0;
        }
    }
}
