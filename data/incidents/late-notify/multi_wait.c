// PyTorch/XLA's MultiWait, with which a caller waits for a number of tasks.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct {
    pthread_mutex_t mutex_;
    pthread_cond_t cv_;
    int count_;
    int completed_count_; // guarded by mutex_
} MultiWait;

static atomic_int alive; // so that a scenario can notice a leak

// Any other field starts as zero.
static MultiWait *construct(int count) {
    MultiWait *mwait = calloc(1, sizeof *mwait);
    pthread_mutex_init(&mwait->mutex_, NULL);
    pthread_cond_init(&mwait->cv_, NULL);
    mwait->count_ = count;
    alive++;
    return mwait;
}

static void destroy(MultiWait *mwait) {
    free(mwait);
    alive--;
}

// The caller declares its local variable.
MultiWait *enter_scope(int count) {
    return construct(count);
}

// The caller returns or throws.
void leave_scope(MultiWait *mwait) {
    destroy(mwait);
}

// The caller is about to schedule a task, which is given the result.
MultiWait *Completer(MultiWait *mwait) {
    return mwait;
}

static void Done(MultiWait *mwait) {
    pthread_mutex_lock(&mwait->mutex_);
    mwait->completed_count_++;
    bool notify = mwait->completed_count_ >= mwait->count_;
    pthread_mutex_unlock(&mwait->mutex_);
    if (notify) pthread_cond_broadcast(&mwait->cv_);
}

void Wait(MultiWait *mwait) {
    pthread_mutex_lock(&mwait->mutex_);
    while (mwait->completed_count_ < mwait->count_)
        pthread_cond_wait(&mwait->cv_, &mwait->mutex_);
    pthread_mutex_unlock(&mwait->mutex_);
}

// One task, on a worker: convert a tensor, and report.
void Complete(MultiWait *mwait, int *results, int i, int tensor) {
    results[i] = 10 * tensor;
    Done(mwait);
}

// For scenarios.
int *new_results(int count) { return calloc(count, sizeof(int)); }
int result_at(int *results, int i) { return results[i]; }
void free_results(int *results) { free(results); }
int still_alive(void) { return alive; }
