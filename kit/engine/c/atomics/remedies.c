/* Runs the program with stronger orders than it declares, for search/remedy.py. */
#include "atomics/atomics.h"

/* A line's operations of one kind and order share a row, which is added when they are first met. */
static const struct mend *mend_for(const struct attempt *attempt) {
    word site = users_site(), place = site ? line_at(site)->place : 0;
    struct mend *mend = exchange->mends, *end = mend + exchange->mend_count;
    while (mend < end &&
           (line_at(mend->site)->place != place || mend->operation != attempt->operation ||
            mend->declared != (word)attempt->order))
        mend++;
    if (!place || mend == exchange->mends + MAX_MENDS)
        return NULL;
    if (mend == end)
        exchange->mends[exchange->mend_count++] =
            (struct mend){site, attempt->operation, attempt->order, attempt->order, false};
    return mend;
}

bool strengthen(struct attempt *attempt) {
    bool is_weak = attempt->order != __ATOMIC_SEQ_CST && report->thread_count > 1;
    const struct mend *mend = plan->is_mending && is_weak ? mend_for(attempt) : NULL;
    if (!mend)
        return false;
    if (mend->order != mend->declared && acquires(mend->order))
        attempt->failure_order =
            mend->order == __ATOMIC_SEQ_CST ? __ATOMIC_SEQ_CST : __ATOMIC_ACQUIRE;
    attempt->order = mend->order;
    return mend->adds_fence;
}
