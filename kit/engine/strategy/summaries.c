/* What the search did after each state that it has finished with, so that it need not do it again.
 *
 * After Yang, Chen, Gopalakrishnan and Kirby, "Efficient stateful dynamic partial order reduction"
 * (SPIN 2008). The moves that are skipped could race with those that led to the state this time. So
 * each state keeps a *summary*: the touches in its future that could race with a move before it.
 */
#include "search.h"

enum { MAX_SUMMARIES = 1 << 16, MOST_SEARCHED = SEARCHED_SLOTS / 2 };

struct exchange *exchange;
bool has_overflowed;

static struct future_touch touches[MAX_FUTURE_TOUCHES];
static word touch_count, summary_count, searched_count;
static uint16_t touch_slots[2 * MAX_FUTURE_TOUCHES]; /* both hold an index plus one */
static uint32_t summary_slots[2 * MAX_SUMMARIES];
static struct summary summaries[MAX_SUMMARIES];
static uint32_t searched_slots[MOST_SEARCHED];

#define FOR_EACH_INDEX(index, summary)                                                             \
    for (word row_ = 0; 64 * row_ < touch_count; row_++)                                           \
        for (word rest_ = (summary)->bits[row_], index;                                            \
             rest_ && (index = 64 * row_ + __builtin_ctzl(rest_), 1); rest_ &= rest_ - 1)

static word hash_of(const void *start, word bytes) {
    word hash = 0;
    for (const word *each = start; bytes; bytes -= sizeof *each)
        hash = ((hash >> 29 ^ hash) + *each++) * 0x9e3779b97f4a7c15;
    return hash >> 32;
}

void forget_summaries(void) {
    while (searched_count)
        exchange->searched[searched_slots[--searched_count]].fingerprint = 0;
    if (touch_count) {
        memset(touch_slots, 0, sizeof touch_slots);
        memset(summary_slots, 0, sizeof summary_slots);
    }
    touch_count = summary_count = 0;
    has_overflowed = false;
}

static void add_touch(struct summary *summary, struct future_touch touch) {
    uint16_t *slot = &touch_slots[hash_of(&touch, sizeof touch) % (2 * MAX_FUTURE_TOUCHES)];
    while (*slot && memcmp(&touches[*slot - 1], &touch, sizeof touch) != 0)
        slot = slot + 1 == touch_slots + 2 * MAX_FUTURE_TOUCHES ? touch_slots : slot + 1;
    if (!*slot && (has_overflowed |= touch_count == MAX_FUTURE_TOUCHES))
        return;
    if (!*slot) {
        touches[touch_count] = touch;
        *slot = ++touch_count;
    }
    summary->bits[(*slot - 1) / 64] |= (word)1 << (*slot - 1) % 64;
}

/* The move comes between that touch and all that it could race with, as order.c would find. */
static bool shields(const struct move *move, const struct future_touch *later) {
    FOR_EACH_TOUCH(touch, move) {
        if (touch->cell == later->cell && touch->writes && !(later->mask & ~touch->mask))
            return !later->needs || touch->open_before & later->needs;
    }
    return false;
}

/* `after` is that of the state which the move leads to, or null if the move never ran. */
void add_to_summary(struct summary *summary, const struct move *move, const struct summary *after) {
    has_overflowed |= move->flags & (MOVE_TOUCHES_ALL | MOVE_IS_BARRIER);
    if (after) {
        FOR_EACH_INDEX(index, after) {
            if (!shields(move, &touches[index]))
                summary->bits[index / 64] |= (word)1 << index % 64;
        }
    }
    FOR_EACH_TOUCH(touch, move) {
        word needs = touch->cell == move->gate ? move->needs : 0;
        add_touch(summary, (struct future_touch){touch->cell, move->thread, touch->mask,
                                                 touch->writes, needs});
    }
}

/* When a table is full the state is forgotten, and is searched again each time that it is met. */
void keep_summary(const struct glimpse *state, const struct summary *summary) {
    if (!state->fingerprint || has_overflowed || searched_count == MOST_SEARCHED)
        return;
    uint32_t *slot = &summary_slots[hash_of(summary, sizeof *summary) % (2 * MAX_SUMMARIES)];
    while (*slot && memcmp(&summaries[*slot - 1], summary, sizeof *summary) != 0)
        slot = slot + 1 == summary_slots + 2 * MAX_SUMMARIES ? summary_slots : slot + 1;
    if (!*slot && summary_count == MAX_SUMMARIES)
        return;
    if (!*slot) {
        summaries[summary_count] = *summary;
        *slot = ++summary_count;
    }
    struct searched *row = find_searched(exchange, state);
    if (!row->fingerprint) {
        *row = (struct searched){state->fingerprint, state->asleep, *slot};
        searched_slots[searched_count++] = row - exchange->searched;
    }
}

/* For the state at the end of the path. */
void recall_summary(word number, struct summary *summary) {
    *summary = summaries[number - 1];
    FOR_EACH_INDEX(index, summary) {
        find_future_reversals(&touches[index]);
    }
}
