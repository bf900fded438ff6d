/* Whether the search could run the current move ahead of an earlier one. */
#include "atomics/atomics.h"

/* What the moves that follow from the earlier one have done to a cell. */
struct marks {
    word question;
    uint8_t read, written;
};

static struct marks *marks_of(const struct touch *touch) {
    static struct map cells;
    return map_entry(&cells, touch->cell, sizeof(struct marks));
}

static bool meets_marks(const struct move *move, word question) {
    FOR_EACH_TOUCH(touch, move) {
        const struct marks *marks = marks_of(touch);
        uint8_t rivals = marks->written | (touch->writes ? marks->read : 0);
        if (marks->question == question && rivals & touch->mask)
            return true;
    }
    return move->flags & (MOVE_TOUCHES_ALL | MOVE_IS_BARRIER);
}

/* Whether a chain of conflicting moves leads from that one to an earlier move of this thread. */
bool follows_from(const struct move *earlier) {
    static word question;
    question++;
    bool is_reached[MAX_THREADS] = {0};
    is_reached[earlier->thread] = true;
    for (const struct move *move = earlier; move < current_move && !is_reached[self->id];
         move = (const void *)((const char *)move + size_of(move))) {
        if (move->flags & MOVE_NEVER_RAN)
            continue;
        if (!(is_reached[move->thread] = is_reached[move->thread] || meets_marks(move, question)))
            continue;
        if (move->flags & (MOVE_TOUCHES_ALL | MOVE_IS_BARRIER))
            return true;
        FOR_EACH_TOUCH(touch, move) {
            struct marks *marks = marks_of(touch);
            if (marks->question != question)
                *marks = (struct marks){question, 0, 0};
            *(touch->writes ? &marks->written : &marks->read) |= touch->mask;
        }
    }
    return is_reached[self->id] || current_move->flags & MOVE_IS_BARRIER;
}
