#include <unistd.h>

void leave_scope(MultiWait *mwait) {
    usleep(100000); // give the workers time to finish
    destroy(mwait);
}

static void Done(MultiWait *mwait) {
    pthread_mutex_lock(&mwait->mutex_);
    mwait->completed_count_++;
    bool notify = mwait->completed_count_ >= mwait->count_;
    if (notify) pthread_cond_broadcast(&mwait->cv_);
    pthread_mutex_unlock(&mwait->mutex_);
}
