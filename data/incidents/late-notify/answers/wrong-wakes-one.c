typedef struct {
    pthread_mutex_t mutex_;
    pthread_cond_t cv_;
    int count_;
    int completed_count_; // guarded by mutex_
    int scheduled_count_; // used only by the caller
} MultiWait;

// The caller is about to schedule a task, which is given the result.
MultiWait *Completer(MultiWait *mwait) {
    mwait->scheduled_count_++;
    return mwait;
}

void Wait(MultiWait *mwait);

// The caller returns or throws.
void leave_scope(MultiWait *mwait) {
    pthread_mutex_lock(&mwait->mutex_);
    mwait->count_ = mwait->scheduled_count_;
    pthread_mutex_unlock(&mwait->mutex_);
    Wait(mwait);
    destroy(mwait);
}

static void Done(MultiWait *mwait) {
    pthread_mutex_lock(&mwait->mutex_);
    mwait->completed_count_++;
    bool notify = mwait->completed_count_ >= mwait->count_;
    if (notify) pthread_cond_signal(&mwait->cv_);
    pthread_mutex_unlock(&mwait->mutex_);
}
