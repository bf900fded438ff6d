/* C11 atomics under weak memory: RC11 (Lahav and others, PLDI 2017) with C++20's release sequences,
 * or x86-TSO, or sequential consistency.
 *
 * Each atomic variable keeps all of its stores, in their modification order. A load chooses which
 * one it reads, and a store chooses which one it follows. The usual choice is the newest. Any other
 * is *stale*, and is offered only if the model's axioms allow the execution that it would make.
 *
 * Invariants:
 * - Between two atomic operations, memory holds each variable's newest store.
 * - The newest store is always allowed, so a thread never waits on the model.
 * - A deed reads only what has been stored, so there is no load buffering.
 * - A deed's time is its thread's own entry in its vector clock, before any release that it makes.
 */
#pragma once
#include "memory/memory.h"

/* A vector clock, cut down to the threads that there were. */
struct knowledge {
    word count;
    const uint32_t *time;
};

/* A thread's deeds on one variable, with nothing else in between. */
struct run {
    struct knowledge before;
    uint32_t time_after;
};

enum deed_kind { DEED_WRITE, DEED_READ, DEED_FENCE };
enum { PHASES = 5 }; /* of a path: see axioms.c */

/* What the papers call an event. A read-modify-write is two. */
struct deed {
    enum deed_kind kind;
    bool is_seq_cst, is_tentative;
    word thread, index;
    uint32_t time;
    word drains; /* how often x86 would have emptied this thread's store buffer by now */
    struct knowledge knows;
    struct run *run;
    struct variable *variable;
    struct store *store; /* that it read or made. A tentative write would follow it */
    struct deed *next, *earlier_read;
    word visited[PHASES];
};

struct store {
    struct store *older, *newer;
    word rank;
    struct deed *maker, *reads; /* with no maker, every thread knows of it */
    bool is_update;             /* so nothing may come between it and the one before */
    struct knowledge published;
    const struct move *move;
    word move_index, journal_offset;
    char value[];
};

struct variable {
    word address, size;
    struct store *newest, *last_made;
    word writers; /* a bit for each thread, modulo 64 */
    word shown;   /* a hash of the history that the journal has */
    struct variable *next, *next_nearby;
};

/* An atomic operation that is about to happen. */
struct attempt {
    struct thread *thread;
    struct variable *variable;
    enum operation operation;
    int order, failure_order;
    const void *expected; /* by a compare-exchange */
};

static inline bool acquires(int order) {
    return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
}

static inline bool releases(int order) {
    return order >= __ATOMIC_RELEASE;
}

static inline uint32_t time_in(struct knowledge knowledge, word thread) {
    return thread < knowledge.count ? knowledge.time[thread] : 0;
}

/* Each file calls only those before it. */

/* graph.c */
extern struct variable *variables;
extern struct deed *last_deed;
extern bool has_seq_cst_deed;
struct variable *variable_at(word address, word size);
bool is_known(const struct store *store, const struct thread *thread);
struct attempt resolved(struct attempt attempt, const struct store *source);
struct deed *append_tentatively(const struct attempt *attempt, struct store *source);
bool has_unknown_overlap(const struct variable *variable);
void record_read(const struct attempt *attempt, struct store *source);
void record_write(const struct attempt *attempt, struct store *older, word journal_offset);
void record_fence(int order);
void name_clocks_of_fences(void);

/* axioms.c */
bool is_allowed(const struct attempt *attempt, struct store *source, enum memory memory);

/* causes.c */
bool follows_from(const struct move *earlier);

/* histories.c */
void journal_missed(const struct attempt *attempt, struct store *source);
void journal_histories(void);

/* stale.c */
extern bool has_mixed_sizes;
extern bool has_weak_order; /* until then, it is as if memory were sequentially consistent */
struct store *choose_store(const struct attempt *attempt);

/* digests.c */
void name_clocks_of_atomics(void);
word digest_of_stores(void);

/* remedies.c */
bool strengthen(struct attempt *attempt); /* returns whether a fence is to follow */
