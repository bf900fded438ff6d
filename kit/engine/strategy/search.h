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

/* order.c: the moves of the current path, and which of them happen before which */
extern word path_length;
const struct move *move_at(word index);
void append_move(const struct move *move);
void drop_last_move(void);
void find_reversals(const struct move *next);

/* dpor.c */
void add_reversal(word index, const struct threads *first_movers);
