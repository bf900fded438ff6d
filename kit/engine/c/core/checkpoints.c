/* Lets an execution skip the moves that it has in common with the last one, as far as the program
 * makes those with only one thread. Such a start is often most of a Python program's work. */
#include "core/core.h"

word python_work;
static struct report report_at_checkpoint;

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

/* Comes between two moves. Only the prefix gets any, since the search is sure to come back there. */
void offer_checkpoint(void) {
    if (!plan->checkpoint_spacing || python_work < plan->checkpoint_spacing ||
        report->thread_count > 1 || report->move_count >= plan->prefix_length || exchange->wish[0])
        return;
    python_work = 0;
    report_at_checkpoint = *report;
    if (keep_checkpoint(report->move_count, plan_begins_as_last)) {
        *report = report_at_checkpoint;
        put_sleepers_to_sleep();
    }
}
