/* pthread barriers. The gate's count is the number of threads that have arrived in this round.
 *
 * The order of arrival makes no difference while no more threads use a barrier than it waits for.
 * So arrivals do not conflict: each writes a made-up byte of its own, and each departure reads them
 * all. Any one thread may be the serial one. Here it is the first to leave, so each gets its turn.
 */
#include "pthread/pthread.h"

#define MARK(barrier) ((int *)(barrier)) /* holds the number that it waits for */

/* Made-up memory for each round: a byte for each thread, and one for being the serial thread. */
#define ROUND_SPACE ((word)1 << 54)
enum { SERIAL_BYTE = MAX_THREADS, ROUND_BYTES = 2 * MAX_THREADS };

struct usage {
    word rounds, user_count;
    bool is_user[MAX_THREADS];
};

static struct map usages;

static struct usage *usage_of(const pthread_barrier_t *barrier) {
    return map_entry(&usages, (word)barrier, sizeof(struct usage));
}

static void count_user(pthread_barrier_t *barrier) {
    struct usage *past = usage_of(barrier);
    past->user_count += !past->is_user[self->id];
    past->is_user[self->id] = true;
    if (past->user_count > (word)*MARK(barrier))
        need_feature(FEATURE_CROWDED_BARRIER);
}

/* Returns the gate of the round. Its key is the address of the round's memory, and its count is
 * the number of threads that have left. */
static struct gate *arrive(pthread_barrier_t *barrier) {
    struct gate *gate = usable(barrier, MARK(barrier));
    if (!*MARK(barrier))
        breach(ACTION_USE, barrier, FLAW_UNINITIALISED);
    count_user(barrier);
    touch_gate(gate, plan->features & FEATURE_CROWDED_BARRIER);
    word *rounds = &usage_of(barrier)->rounds;
    struct gate *round =
        gate_at(ROUND_SPACE | (mix(gate->key, *rounds << 48) * ROUND_BYTES % ROUND_SPACE));
    round->closed = GATE_ALL_BITS;
    touch_gate(round, false);
    touch_memory(round->key + self->id, 1, true);
    release(&round->released);
    note_progress();
    remark(EVENT_WAIT, barrier, "%d of %d", (int)++gate->count, *MARK(barrier));
    if (gate->count == (word)*MARK(barrier)) {
        gate->count = round->closed = 0;
        ++*rounds;
        journal_unblocked();
    }
    return round;
}

EXPORT int __wrap_pthread_barrier_wait(pthread_barrier_t *barrier) {
    ENTER();
    point();
    struct gate *round = arrive(barrier);
    await((struct want){round, GATE_OPEN, .kind = WAIT_EVENT, .target = (word)barrier});
    touch_memory(round->key, MAX_THREADS, false);
    acquire(round->released);
    JOURNAL(EVENT_PASS, barrier, 0);
    bool is_serial = !round->count++;
    touch_memory(round->key + SERIAL_BYTE, 1, is_serial);
    return is_serial ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

EXPORT int __wrap_pthread_barrier_init(pthread_barrier_t *barrier, const void *options,
                                       unsigned count) {
    ENTER();
    (void)options;
    if (!count || count >= INT32_MAX)
        return EINVAL;
    renew(barrier, MARK(barrier), FLAW_AWAITED);
    check_room(barrier);
    *usage_of(barrier) = (struct usage){.rounds = usage_of(barrier)->rounds + 1};
    *MARK(barrier) = count;
    return 0;
}

SUCCEEDS(pthread_barrier_destroy, (pthread_barrier_t * barrier),
         destroy(barrier, MARK(barrier), FLAW_AWAITED))
