/* The record of a move, as the scheduler writes it and the search reads it.
 *
 * A move is one thread's run from a scheduling point to the next. Two moves conflict if they touch
 * the same bytes of a cell and one of them writes. A move may have to wait at a gate, such as a
 * mutex, until that has one of the bits of `needs` open. Every move that reads or changes a gate
 * touches its cell. */
#pragma once
#include <stdbool.h>

#include "protocol/exchange.h"

#define EXPORT __attribute__((visibility("default")))

/* It has no padding, as records are compared byte by byte. */
struct touch {
    word cell;
    uint8_t mask, writes;
    uint16_t open_before; /* a gate's open bits, as the move found them */
    uint32_t is_gate;
};

static inline struct touch *touches_of(const struct move *move) {
    return (struct touch *)(move + 1);
}

#define FOR_EACH_TOUCH(each, move)                                                                 \
    for (struct touch *each = touches_of(move); each < touches_of(move) + (move)->touch_count;     \
         each++)

static inline word size_of(const struct move *move) {
    return sizeof *move + move->touch_count * sizeof(struct touch);
}

static inline bool wakes(const struct move *move, const struct sleeper_touch *sleeper) {
    FOR_EACH_TOUCH(touch, move) {
        if (touch->cell == sleeper->cell && touch->mask & sleeper->mask &&
            (touch->writes || sleeper->writes))
            return true;
    }
    return !sleeper->cell || move->flags & MOVE_TOUCHES_ALL;
}

/* Or else the free slot where it would go. A search that left fewer threads asleep covers this. */
static inline struct searched *find_searched(struct exchange *shared, const struct glimpse *state) {
    for (word index = state->fingerprint;; index++) {
        struct searched *row = &shared->searched[index % SEARCHED_SLOTS];
        if (!row->fingerprint ||
            (row->fingerprint == state->fingerprint && !(row->asleep & ~state->asleep)))
            return row;
    }
}
