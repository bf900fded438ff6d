/* Which schedule to run next. It reads an execution's moves and writes the next plan, both in the
 * formats of protocol/, and needs no threads. A process has one search at a time. */
#pragma once
#include <stdlib.h>
#include <string.h>

#include "protocol/moves.h"

struct threads {
    word count;
    uint8_t each[MAX_THREADS + 1];
};

enum { MAX_FUTURE_TOUCHES = 4096 };

/* It has no padding, as these are compared byte by byte. */
struct future_touch {
    word cell;
    uint16_t thread, mask, writes, needs; /* the last is 0 unless the move waits at this gate */
};

/* A bit for each touch. */
struct summary {
    word bits[MAX_FUTURE_TOUCHES / 64];
};

/* order.c: the moves of the current path, and which of them happen before which */
extern word path_length;
const struct move *move_at(word index);
void append_move(const struct move *move);
void drop_last_move(void);
void find_reversals(const struct move *next);
void find_future_reversals(const struct future_touch *future);

/* summaries.c */
extern struct exchange *exchange; /* null unless states are matched */
extern bool has_overflowed;
void forget_summaries(void);
void add_to_summary(struct summary *summary, const struct move *move, const struct summary *after);
void keep_summary(const struct glimpse *state, const struct summary *summary);
void recall_summary(word number, struct summary *summary);

/* dpor.c */
void add_reversal(word index, const struct threads *first_movers);
word runnable_before(word index);
