/* The record of an execution's atomic operations, and the order that they give its threads. */
#include "atomics/atomics.h"

struct variable *variables;
struct deed *last_deed;
bool has_seq_cst_deed;

static struct progress {
    struct deed *last;
    word sync_count; /* the thread's, at that deed */
    word drains;
    struct knowledge fenced;       /* what its last release fence lets a relaxed store publish */
    struct knowledge seen_relaxed; /* what its next acquire fence will learn */
} progress[MAX_THREADS];

static struct knowledge clock_of(const struct thread *thread) {
    return (struct knowledge){report->thread_count, thread->clock.time};
}

static struct knowledge joined_in(uint32_t *time, struct knowledge one, struct knowledge other) {
    for (word i = 0; i < report->thread_count; i++)
        time[i] = time_in(one, i) > time_in(other, i) ? time_in(one, i) : time_in(other, i);
    return (struct knowledge){report->thread_count, time};
}

static struct knowledge joined(struct knowledge one, struct knowledge other) {
    return joined_in(allocate(report->thread_count * sizeof(uint32_t)), one, other);
}

static struct knowledge snapshot(void) {
    return joined(clock_of(self), (struct knowledge){0});
}

static void learn(struct knowledge news) {
    joined_in(self->clock.time, clock_of(self), news);
}

static struct store *insert_store(struct variable *variable, struct store *older) {
    struct store *store = allocate(sizeof *store + variable->size);
    memcpy(store->value, (void *)variable->address, variable->size);
    if ((store->older = older)) {
        store->rank = older->rank + 1;
        store->newer = older->newer;
        older->newer = store;
    }
    *(store->newer ? &store->newer->older : &variable->newest) = store;
    for (struct store *newer = store->newer; newer; newer = newer->newer)
        newer->rank++;
    return variable->last_made = store;
}

/* The variables that begin in the same 16 bytes. */
static struct variable **nearby(word address) {
    static struct map lists;
    return map_entry(&lists, address / 16, sizeof(struct variable *));
}

/* The same bytes may be used at another size too, as a ticket lock's halves are. */
#define FOR_EACH_OVERLAPPING(other, used)                                                          \
    for (struct variable *other = *nearby((used)->address); other; other = other->next_nearby)     \
        if (other != (used) && other->address < (used)->address + (used)->size &&                  \
            (used)->address < other->address + other->size)

/* A plain write has to be ordered with every other access, so it starts the history afresh. */
struct variable *variable_at(word address, word size) {
    struct variable **first = nearby(address), *variable = *first;
    while (variable && (variable->address != address || variable->size != size))
        variable = variable->next_nearby;
    if (!variable) {
        variable = allocate(sizeof *variable);
        *variable = (struct variable){address, size, .next = variables, .next_nearby = *first};
        variables = *first = variable;
    }
    if (!variable->newest || memcmp(variable->newest->value, (void *)address, size) != 0)
        insert_store(variable, variable->newest);
    return variable;
}

static bool has_heard_of(const struct thread *thread, const struct deed *deed) {
    return deed->time <= thread->clock.time[deed->thread] || threads[deed->thread]->is_lost;
}

/* If so, coherence keeps the thread from going back to any older store. */
bool is_known(const struct store *store, const struct thread *thread) {
    if (!store->maker || has_heard_of(thread, store->maker))
        return true;
    for (const struct deed *read = store->reads; read; read = read->earlier_read)
        if (has_heard_of(thread, read))
            return true;
    return false;
}

bool has_unknown_overlap(const struct variable *variable) {
    FOR_EACH_OVERLAPPING(other, variable) {
        if (!is_known(other->newest, self))
            return true;
    }
    return false;
}

/* A compare-exchange that finds another value is only a load. */
struct attempt resolved(struct attempt attempt, const struct store *source) {
    if (attempt.expected && memcmp(attempt.expected, source->value, attempt.variable->size) != 0) {
        attempt.operation = OPERATION_LOAD;
        attempt.order = attempt.failure_order;
    }
    return attempt;
}

/* x86 does these with a locked instruction, which empties the store buffer before and after. */
static bool is_locked(const struct attempt *attempt) {
    return attempt->expected || attempt->operation == OPERATION_UPDATE ||
           (attempt->operation == OPERATION_STORE && attempt->order == __ATOMIC_SEQ_CST);
}

/* Null if a deed on this variable would begin a new one. */
static struct run *run_continued(const struct thread *thread, const struct variable *variable) {
    const struct progress *own = &progress[thread->id];
    bool goes_on = variable && own->last && own->last->variable == variable &&
                   own->sync_count == thread->sync_count;
    return goes_on ? own->last->run : NULL;
}

static struct deed deed_for(const struct attempt *attempt, enum deed_kind kind,
                            struct store *store) {
    const struct thread *thread = attempt->thread;
    return (struct deed){
        .kind = kind,
        .is_seq_cst = attempt->order == __ATOMIC_SEQ_CST,
        .thread = thread->id,
        .index = last_deed ? last_deed->index + 1 : 0,
        .time = thread->clock.time[thread->id],
        .drains = thread->sync_count + progress[thread->id].drains + is_locked(attempt),
        .run = run_continued(thread, attempt->variable),
        .variable = attempt->variable,
        .store = store,
    };
}

/* Hangs the attempt's deeds after the last one, where they stay until `next` is set again. */
struct deed *append_tentatively(const struct attempt *attempt, struct store *source) {
    static struct deed deeds[2];
    static struct vector_clock after;
    static struct run run;
    bool reads = attempt->operation != OPERATION_STORE;
    struct knowledge before = clock_of(attempt->thread), news = {0};
    if (reads && acquires(attempt->order))
        news = source->published;
    run = (struct run){before, UINT32_MAX};
    deeds[0] = deed_for(attempt, reads ? DEED_READ : DEED_WRITE, source);
    deeds[0].is_tentative = true;
    deeds[0].knows = joined_in(after.time, before, news);
    deeds[0].run = deeds[0].run ? deeds[0].run : &run;
    if (attempt->operation == OPERATION_UPDATE) {
        deeds[1] = deeds[0];
        deeds[1].kind = DEED_WRITE;
        deeds[1].index++;
        deeds[0].next = &deeds[1];
    }
    return last_deed->next = deeds;
}

/* `news` is what the deed acquires. */
static struct deed *append(const struct attempt *attempt, enum deed_kind kind, struct store *store,
                           struct knowledge news) {
    struct progress *own = &progress[self->id];
    struct deed *deed = allocate(sizeof *deed);
    *deed = deed_for(attempt, kind, store);
    if (!deed->run) {
        deed->run = allocate(sizeof *deed->run);
        deed->run->before = snapshot();
    }
    learn(news);
    deed->knows = snapshot();
    self->clock.time[self->id] += kind != DEED_READ && releases(attempt->order);
    deed->run->time_after = self->clock.time[self->id];
    own->drains += 2 * is_locked(attempt);
    own->sync_count = self->sync_count;
    has_seq_cst_deed |= deed->is_seq_cst;
    if (last_deed)
        last_deed->next = deed;
    return own->last = last_deed = deed;
}

void record_read(const struct attempt *attempt, struct store *source) {
    if (report->thread_count == 1)
        return;
    struct progress *own = &progress[self->id];
    struct knowledge news = source->published;
    FOR_EACH_OVERLAPPING(other, attempt->variable) {
        if (other->newest->published.count)
            news = joined(news, other->newest->published);
    }
    if (!acquires(attempt->order) && news.count) {
        own->seen_relaxed = joined(own->seen_relaxed, news);
        news = (struct knowledge){0};
    }
    struct deed *read = append(attempt, DEED_READ, source, news);
    read->earlier_read = source->reads;
    source->reads = read;
}

/* Takes the value from memory. A read-modify-write carries on what it read was publishing. */
void record_write(const struct attempt *attempt, struct store *older, word journal_offset) {
    struct variable *variable = attempt->variable;
    if (report->thread_count == 1) {
        memcpy(older->value, (void *)variable->address, variable->size);
        return;
    }
    struct store *store = insert_store(variable, older);
    store->maker = append(attempt, DEED_WRITE, store, (struct knowledge){0});
    store->published = releases(attempt->order) ? store->maker->knows : progress[self->id].fenced;
    if ((store->is_update = attempt->operation == OPERATION_UPDATE) && older->published.count)
        store->published = joined(store->published, older->published);
    store->move = current_move;
    store->move_index = report->move_count;
    store->journal_offset = journal_offset;
    variable->writers |= (word)1 << self->id % 64;
}

void record_fence(int order) {
    if (report->thread_count == 1 || order == __ATOMIC_RELAXED)
        return;
    struct progress *own = &progress[self->id];
    struct attempt fence = {.thread = self, .operation = OPERATION_STORE, .order = order};
    struct knowledge news = acquires(order) ? own->seen_relaxed : (struct knowledge){0};
    const struct deed *deed = append(&fence, DEED_FENCE, NULL, news);
    if (releases(order))
        own->fenced = deed->knows;
}

void name_clocks_of_fences(void) {
    FOR_EACH_THREAD(thread) {
        const struct progress *own = &progress[thread->id];
        if (thread->state == THREAD_ENDED)
            continue;
        name_clock(MAX_THREADS + thread->id, own->fenced.time, own->fenced.count);
        name_clock(2 * MAX_THREADS + thread->id, own->seen_relaxed.time, own->seen_relaxed.count);
    }
}
