/* Lets an execution skip the moves that it has in common with the last one, as far as the program
 * makes those with only one thread. Such a start is often most of a Python program's work. */
#include "core/core.h"

enum { MOST_MOVE_BYTES = 1024 };

word python_work;

/* It runs between executions, so it may use only the exchange, which has the last one's moves. */
static bool plan_begins_as_last(word move_count) {
    if (!plan->checkpoint_spacing || plan->prefix_length <= move_count)
        return false;
    const word *record = exchange->moves;
    for (const struct choice *planned = plan->prefix; planned < plan->prefix + move_count;) {
        const struct move *move = (const struct move *)record;
        record += size_of(move) / sizeof(word);
        if (move->flags & MOVE_NEVER_RAN)
            continue;
        if (move->thread != planned->thread || move->choice != planned->choice)
            return false;
        planned++;
    }
    return true;
}

/* Comes where executions may part: before a move's first choice, and before a thread starts.
 * Returns true in each later execution that starts here, which has yet to take up its plan. */
bool resumes_here(void) {
    static struct report kept_report; /* these two live in shared memory, which is not put back */
    static char kept_move[MOST_MOVE_BYTES];
    if (!plan->checkpoint_spacing || python_work < plan->checkpoint_spacing ||
        report->thread_count > 1 || exchange->wish[0] || !current_move ||
        current_move->options > 1 || size_of(current_move) > MOST_MOVE_BYTES)
        return false;
    python_work = 0;
    kept_report = *report;
    memcpy(kept_move, current_move, size_of(current_move));
    if (!keep_checkpoint(report->move_count, plan_begins_as_last))
        return false;
    *report = kept_report;
    memcpy(current_move, kept_move, sizeof kept_move);
    return true;
}
