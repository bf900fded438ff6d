/* Random schedules, for a program that is too large to search to the end.
 *
 * After Burckhardt, Kothari, Musuvathi and Nagarakatte, "A randomized scheduler with probabilistic
 * guarantees of finding bugs" (ASPLOS 2010). The thread with the highest priority runs, and at a
 * few random moves the running one drops to the bottom.
 *
 * That stops one thread at a time. Among many threads that run the same code, the next one then
 * finishes what the first left half done. So some schedules stop every thread at the same sites. */
#include "core/core.h"

enum { LONGEST_TURN = 1000 };

static word state, demotions, turn_length;
static word demoted_at[MAX_THREADS];

word random_below(word limit) {
    return scramble(plan->seed ^ ++state) % limit;
}

static word drawn(word purpose, word index) {
    return scramble(scramble(~plan->seed ^ purpose) ^ index);
}

/* Half of the schedules let time pass only as a last resort. */
static int64_t priority(const struct thread *thread) {
    if (!is_eager(thread) && drawn(1, 0) % 2)
        return -((int64_t)1 << 40) - demoted_at[thread->id];
    return demoted_at[thread->id] ? -(int64_t)demoted_at[thread->id]
                                  : (int64_t)(drawn(2, thread->id) >> 1);
}

/* A loop that counts while it waits would otherwise starve the thread that it waits for. */
static bool is_demoted_here(void) {
    if (plan->one_site_in && drawn(4, self->site) % plan->one_site_in == 0)
        return true;
    for (word i = 1; i < plan->depth; i++)
        if (report->move_count == 1 + drawn(3, i) % plan->expected_moves)
            return true;
    return ++turn_length >= LONGEST_TURN || (self->want.kind == WAIT_SLEEP && random_below(2));
}

struct thread *pick_by_priority(void) {
    if (is_demoted_here())
        demoted_at[self->id] = ++demotions;
    struct thread *best = NULL;
    word candidates = 0;
    FOR_EACH_THREAD(thread) {
        if (!can_run(thread))
            continue;
        if (plan->depth ? !best || priority(thread) > priority(best) : !random_below(++candidates))
            best = thread;
    }
    if (best != self)
        turn_length = 0;
    return best;
}
