/* Which schedule to run next. It reads an execution's moves and writes the next plan, both in the
 * formats of exchange.h, and needs no threads. A process has one search at a time.
 *
 * A move is one thread's run from a scheduling point to the next. Two moves conflict if they touch
 * the same bytes of a cell and one of them writes. A move may have to wait at a gate, such as a
 * mutex, until that has one of the bits of `needs` open. Every move that reads or changes a gate
 * touches its cell. A barrier follows all earlier moves at once, and no later one overtakes it. */
#pragma once
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "../protocol/exchange.h"

#define EXPORT __attribute__((visibility("default")))

struct touch {
    word cell;
    uint8_t mask, writes : 1, is_gate : 1, : 6, open_before;
};

struct move {
    struct move_header header;
    struct touch touches[];
};

struct threads {
    word count;
    uint8_t each[MAX_THREADS + 1];
};

#define FOR_EACH_TOUCH(touch, move)                                                                \
    for (const struct touch *touch = (move)->touches;                                              \
         touch < (move)->touches + (move)->header.touch_count; touch++)

static inline word size_of(const struct move *move) {
    return sizeof *move + move->header.touch_count * sizeof *move->touches;
}

/* order.c: the moves of the current path, and which of them happen before which */
extern word path_length;
const struct move *move_at(word index);
void append_move(const struct move *move);
void drop_last_move(void);
void find_reversals(const struct move *next);

/* dpor.c */
void add_reversal(word index, const struct threads *first_movers);
