typedef struct {
    pthread_mutex_t mutex_;
    pthread_cond_t cv_;
    int count_;
    int completed_count_; // guarded by mutex_
    atomic_bool destroyed_;
} MultiWait;

// The caller returns or throws.
void leave_scope(MultiWait *mwait) {
    mwait->destroyed_ = true;
    destroy(mwait);
}

static void Done(MultiWait *mwait) {
    pthread_mutex_lock(&mwait->mutex_);
    mwait->completed_count_++;
    bool notify = mwait->completed_count_ >= mwait->count_;
    pthread_mutex_unlock(&mwait->mutex_);
    if (notify && !mwait->destroyed_) pthread_cond_broadcast(&mwait->cv_);
}
