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

/* A compare-exchange that asks for less when it fails is a load of its own then. */
static void strengthen_failure(struct attempt *attempt) {
    int implied = attempt->order == __ATOMIC_SEQ_CST ? __ATOMIC_SEQ_CST : __ATOMIC_ACQUIRE;
    if (!attempt->expected || !acquires(attempt->order) || attempt->failure_order >= implied)
        return;
    const struct mend *mend =
        mend_for(&(struct attempt){.operation = OPERATION_LOAD, .order = attempt->failure_order});
    attempt->failure_order = mend ? (int)mend->order : attempt->failure_order;
}

bool strengthen(struct attempt *attempt) {
    if (!plan->is_mending || report->thread_count == 1)
        return false;
    strengthen_failure(attempt);
    const struct mend *mend = attempt->order == __ATOMIC_SEQ_CST ? NULL : mend_for(attempt);
    if (!mend)
        return false;
    if (mend->order != mend->declared && acquires(mend->order))
        attempt->failure_order =
            mend->order == __ATOMIC_SEQ_CST ? __ATOMIC_SEQ_CST : __ATOMIC_ACQUIRE;
    attempt->order = mend->order;
    return mend->adds_fence;
}
