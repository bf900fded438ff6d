/* A thread's own state, as one number, for fingerprint.c.
 *
 * A thread is deterministic, so all that it has learnt from the runtime decides its state. That is
 * always safe to go by, but it never merges two threads that came to one state by different roads.
 * So a thread *restates* itself where it can: it forgets what it learnt, and goes by its stack, its
 * registers and the arguments of the call that it is in.
 *
 * A model may keep state of its own, such as a random generator's. What went into such a call is
 * never forgotten, and each cell that the call touches remembers who has changed it. That is how
 * every call is treated, unless it says that it is stateless: the fingerprint has all that it
 * keeps.
 */
#include "core/core.h"

static struct map versions;
word digest_of_versions;

/* Zeros add nothing, and the words do not wait for each other, which makes this quick. */
word digest_of_memory(word start, word size) {
    word digest = 0, value, end = start + size;
    for (; start + sizeof value <= end; start += sizeof value)
        if (memcpy(&value, (void *)start, sizeof value), value)
            digest += mix(start, value);
    for (; start < end; start++)
        digest += mix(~start, *(uint8_t *)start);
    return digest;
}

void recollect(word value) {
    struct recollection *own = &self->recollection;
    own->all = mix(own->all, value);
    own->in_call = mix(own->in_call, value);
    own->must_keep |= !own->is_stateless;
}

void recollect_cell(word cell, bool writes) {
    if (self->recollection.is_stateless)
        return;
    word *version = map_entry(&versions, cell, sizeof *version);
    recollect(*version);
    if (writes) {
        digest_of_versions -= *version;
        digest_of_versions += *version = mix(self->recollection.all, cell);
    }
}

void restate(word state) {
    struct recollection *own = &self->recollection;
    if (own->must_keep)
        own->kept = own->all;
    own->must_keep = false;
    own->all = mix(mix(own->kept, self->id), state);
}

/* Under the stack pointer, ENTER_STATELESS has put the registers that outlast a call. */
void recollect_point(void) {
    struct recollection *own = &self->recollection;
    recollect(self->site);
    if (own->is_stateless && own->has_arguments && self->stack_top && SAVED_REGISTER_BYTES > 0) {
        word bottom = self->stack_pointer - SAVED_REGISTER_BYTES;
        word stack = digest_of_memory(bottom, self->stack_top - bottom);
        restate(mix(mix(mix(own->in_call, stack), errno), digest_of_locks_held(self)));
    }
}

/* Clocks count releases, so they differ from road to road. What matters is which of them know of
 * an access, and so could pass that on. */
enum { MAX_CLOCKS = 512 };
static struct named_clock {
    word name, count;
    const uint32_t *time;
} clocks[MAX_CLOCKS];
static word clock_count;

void forget_named_clocks(void) {
    clock_count = 0;
}

void name_clock(word name, const uint32_t *time, word count) {
    if (time && clock_count == MAX_CLOCKS)
        report->sightings |= SAW_UNMATCHABLE;
    else if (time)
        clocks[clock_count++] = (struct named_clock){mix(2, name), count, time};
}

/* Of the clocks that know of any of these moments. */
word digest_of_knowers(const struct moment *moments, word count) {
    word digest = 0;
    for (const struct named_clock *clock = clocks; clock < clocks + clock_count; clock++) {
        const struct moment *each = moments;
        while (each < moments + count &&
               (each->thread >= clock->count || clock->time[each->thread] < each->time))
            each++;
        digest += each < moments + count ? clock->name : 0;
    }
    return digest;
}

/* A bit for each thread that has yet to hear of it. One that has not started stands or falls with
 * those that could start it. */
word threads_unaware_of(struct moment moment) {
    word unaware = 0;
    FOR_EACH_THREAD(thread) {
        if (thread->state != THREAD_ENDED && thread->clock.time[moment.thread] < moment.time)
            unaware |= (word)1 << thread->id % 64;
    }
    return unaware && report->thread_count < 64 ? unaware | -((word)1 << report->thread_count)
                                                : unaware;
}
