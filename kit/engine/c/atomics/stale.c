/* Which store an access reads or follows.
 *
 * Most stale accesses need not be tried. If nothing ties a thread to the last store that was made,
 * the search also runs the access ahead of that store, and gets the same execution. So a program
 * whose weak orders are strong enough takes no more executions than one with none.
 */
#include "atomics/atomics.h"

enum { MOST_OPTIONS = 1000 }; /* a schedule writes each with three digits */

bool has_weak_order, has_mixed_sizes;

static bool is_tied(const struct attempt *attempt) {
    const struct store *last = attempt->variable->last_made;
    /* A person's moves stay where they are, and the search does not reorder them. */
    bool is_by_hand = last->move_index < plan->root_length;
    if (is_by_hand && !(last->maker->is_seq_cst && attempt->order == __ATOMIC_SEQ_CST))
        return true;
    return matches_states() || follows_from(last->move); /* a state does not say what ties it */
}

/* Whether the access would still come after the last store that was made. */
static bool heeds_last_store(const struct attempt *attempt, const struct store *source) {
    const struct store *last = attempt->variable->last_made;
    bool is_load = resolved(*attempt, source).operation == OPERATION_LOAD;
    return is_load ? source == last : source->rank >= last->rank;
}

/* Those that need a tie come last, so that the others' numbers do not depend on it. */
static word list_options(const struct attempt *attempt, struct store **options, word most) {
    word count = 1;
    for (int needs_tie = 0, has_tie = 0; needs_tie <= 1; needs_tie++) {
        struct store *store = attempt->variable->newest;
        while (count < most && !is_known(store, self)) {
            store = store->older;
            bool is_barred = attempt->operation != OPERATION_LOAD && !attempt->expected &&
                             store->newer->is_update;
            if (is_barred || heeds_last_store(attempt, store) == needs_tie)
                continue;
            if (needs_tie && !has_tie && !(has_tie = is_tied(attempt)))
                break;
            if (is_allowed(attempt, store, plan->memory))
                options[count++] = store;
        }
    }
    return count;
}

static struct store *store_to_try(const struct attempt *attempt) {
    static struct store *options[MOST_OPTIONS];
    options[0] = attempt->variable->newest;
    if (!has_weak_order || plan->memory == MEMORY_SC || plan->steering == STEER_SEGMENTS)
        return options[0];
    bool may_be_stale = report->stale_count < plan->most_stale;
    if (!may_be_stale && report->sightings & SAW_OLD_STORE)
        return options[0];
    word count = list_options(attempt, options, may_be_stale ? MOST_OPTIONS : 2);
    report->sightings |= count > 1 ? SAW_OLD_STORE : 0;
    struct store *chosen = options[may_be_stale ? try_each_first(count) : 0];
    if (count == MOST_OPTIONS || options[0]->rank - chosen->rank >= MOST_OPTIONS)
        give_up("could miss more than the limit of 999 stores to one atomic variable");
    return chosen;
}

/* A schedule says how many stores the access misses. */
static struct store *store_behind(const struct attempt *attempt, word missed) {
    struct store *store = attempt->variable->newest;
    for (word i = 0; i < missed; i++, store = store->older)
        if (is_known(store, self))
            end_execution(ENDING_MISFIT, MISFIT_MEMORY);
    if (missed && plan->steering == STEER_SEGMENTS && !is_allowed(attempt, store, plan->memory))
        end_execution(ENDING_MISFIT, MISFIT_MEMORY);
    return store;
}

struct store *choose_store(const struct attempt *attempt) {
    struct store *newest = attempt->variable->newest;
    bool is_weak = attempt->order != __ATOMIC_SEQ_CST ||
                   (attempt->expected && attempt->failure_order != __ATOMIC_SEQ_CST);
    if (is_weak && report->thread_count > 1) {
        has_weak_order = true;
        report->sightings |= SAW_WEAK_ORDER;
    }
    has_mixed_sizes = has_mixed_sizes || has_unknown_overlap(attempt->variable);
    if (has_mixed_sizes && has_weak_order && plan->memory != MEMORY_SC)
        doubt("uses weak orders, and atomics of different sizes on the same bytes, which the "
              "memory model does not cover");
    bool has_other_writer =
        attempt->variable->writers & ~((word)1 << self->id % 64) || report->thread_count > 64;
    if (!has_weak_order || !has_other_writer || self->device_depth || is_probing)
        return newest;
    word missed = by_chance(newest->rank - store_to_try(attempt)->rank, MOST_OPTIONS);
    struct store *store = store_behind(attempt, missed);
    if (missed) {
        report->stale_count++;
        note_fleeting_answer(); /* so a spin sees the newest store in the end */
        journal_missed(attempt, store);
    }
    return store;
}
