/* What spins.c remembers about a thread, and shares with time_variables.c. */
#pragma once
#include "core/core.h"

enum { MAX_WATCHES = 4096, MAX_HEADS = 256, MAX_HELD = 1024, MAX_SCRATCH = 128 };
enum { MAX_TIME_VARIABLES = 4, TIME_BYTES = 16 };

struct watch {
    struct gate *gate;  /* or null for memory */
    word address, size; /* for a gate, the size says what matters about it */
    word seen;          /* the gate's state, or the number of changes that memory had had */
};

struct time_variable {
    word address, size;
    word depth, serial; /* of its frame */
};

struct time_values {
    char bytes[MAX_TIME_VARIABLES * TIME_BYTES];
    word read, overwritten; /* a bit for each byte; overwritten means before it was read */
};

struct head {
    word state, first_watch, first_lock;
    word depth, serial; /* of its frame, which `state` does not include */
    struct time_values times;
};

/* All that a thread has done since it last changed anything. */
struct history {
    word head_count, watch_count, held_count, lock_serial;
    bool is_repeating;
    bool was_seen;                /* another thread found one of its locks taken */
    word last_serial;             /* of the frame of the last head that it met */
    word last_head, locks_seen;   /* its state there, and how many it has found taken since */
    word sights;                  /* a digest of the holders that it has seen since any progress */
    word first_watch, first_lock; /* of the pass that repeats */
    word heads_before_clock;      /* how many it had met when it last read the clock */
    struct head *timed_head;      /* of a pass that repeats, but reads the clock */
    word timed_depth;
    struct time_variable times[MAX_TIME_VARIABLES];
    struct {
        struct gate *gate;
        word serial;
    } held[MAX_HELD];
    word scratch_count, scratch[MAX_SCRATCH]; /* changed, which is progress unless they are freed */
    struct head heads[MAX_HEADS];
    struct watch watches[MAX_WATCHES];
};

static inline struct history *history(void) {
    if (!self->history)
        self->history = allocate(sizeof *self->history);
    return self->history;
}

/* time_variables.c */
void save_times(const struct history *past, struct time_values *values);
bool times_agree(const struct time_values *earlier, const struct time_values *now);
